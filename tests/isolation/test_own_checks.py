"""A user's own check in the sandbox, against a real Docker engine. See image.py."""

import pytest

from tests.audit.rows import GOOD, audit, found, recipe_file
from turnwright import InputError

CHECKS = """
import os
from turnwright import turn_check

assert os.uname().nodename == "sandbox", "imported on the host"

@turn_check(severity="warning")
def reads(turn):
    yield from (f"It read {call['result']['total']}." for call in turn["calls"] if call["name"] == "get_order")
"""


def test_a_check_runs_in_the_sandbox_and_its_crash_is_named(tmp_path, image):
    (code := tmp_path / "code").mkdir()
    (code / "checks.py").write_text(CHECKS)
    recipe = recipe_file(tmp_path, checks="code/checks.py", sandbox="docker", image=image)
    document = audit(tmp_path, GOOD, checks=recipe)
    assert found(document, "warning") == [(1, "reads")] and document["findings"][0]["message"] == "It read 20.5."
    (code / "checks.py").write_text(CHECKS.replace("'total'", "'nope'"))
    with pytest.raises(InputError, match="the check reads crashed: KeyError: 'nope'"):
        audit(tmp_path, GOOD, checks=recipe)
