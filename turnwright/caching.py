"""`functools.cached_property` without the lock that Python 3.11 takes, which doubles the cost of a first read."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property:
        def __init__(self, function):
            self._function, self._name = function, function.__name__

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            instance.__dict__[self._name] = value = self._function(instance)
            return value
