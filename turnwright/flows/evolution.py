"""The evolution flow: a subflow for each round, in which `generate`, `eval` and the trainer are subflows in turn."""

import threading
from functools import partial

from turnwright.flows.artifacts import show
from turnwright.flows.steps import run_flow
from turnwright.runs.interrupts import Interrupted
from turnwright.store.rounds import evolution_tables
from turnwright.training.evolving.rounds import Evolver


def run_evolution_flow(evolver: Evolver, interrupt: threading.Event) -> None:
    name = f"{evolver.record.domain.name}-{evolver.record.id[:8]}"

    def work() -> None:
        evolver.begin()
        for number in evolver.numbers_left:
            if interrupt.is_set():
                raise Interrupted
            run_flow("round", f"round {number}", {"round": number}, partial(evolver.play_round, number), interrupt)
            show(f"evolution-{name}", f"After round {number}", evolution_tables(evolver.record))
        evolver.finish()

    run_flow("evolve", name, evolver.record.settings, work, interrupt)
