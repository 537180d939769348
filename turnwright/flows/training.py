"""The flows of `eval` and of the trainers: one task for each step."""

import threading
from collections.abc import Callable, Mapping

from turnwright.flows.steps import run_flow, step
from turnwright.schemas.base import Json


def run_steps(
    name: str, settings: dict[str, Json], steps: Mapping[str, Callable[[], object]], interrupt: threading.Event
) -> None:
    """The run is named after `settings["model"]`."""

    def work() -> None:
        for label, call in steps.items():
            step(label, call)

    run_flow(name, f"{name} {settings.get('model') or ''}".strip(), settings, work, interrupt)
