"""The flows of `eval` and of the trainers: one task for each step."""

import threading
from collections.abc import Callable, Mapping

from turnwright.flows import steps
from turnwright.schemas.base import Json


def run_steps(
    name: str, settings: dict[str, Json], calls: Mapping[str, Callable[[], object]], interrupt: threading.Event
) -> None:
    """The run is named after the `model` and the `run` in `settings`."""

    def work() -> None:
        for label, call in calls.items():
            steps.step(label, call)

    model = (settings["model"] or "the served model").removeprefix("./")
    steps.run_flow(name, f"{name} {model} on {settings['run']}", settings, work, interrupt, settings["run"])
