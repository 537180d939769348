"""What the user is told when a call is stopped, or can't be confined."""

import json

from turnwright.domains.isolation.allowance import Attempt
from turnwright.errors import InputError

ANYTHING = "effects: {network: true, files: [/]}"


class EffectError(InputError):
    """It ends the command, where another error from a tool would only be that call's result."""


def stopped(who: str, attempt: Attempt, ways: list[str]) -> EffectError:
    allowing = {
        "files": f"effects: {{files: [{json.dumps(attempt.path or '/', ensure_ascii=False)}]}}",
        "network": "effects: {network: true}",
        "unconfined": "effects: {trusted: true}",
    }
    ways = [*ways, f"point it at a test system, and allow it with `{allowing.get(attempt.kind, ANYTHING)}` in a recipe"]
    return EffectError(
        f"{who} tried to {attempt.action}, and was stopped before that had any effect. "
        f"Turnwright makes hundreds of calls with arguments of its own choosing. You can:{_listed(ways)}"
    )


def needs_consent(what: str, reason: str, ways: list[str]) -> EffectError:
    ways = [
        *ways,
        "run it in a container, with `sandbox: docker` in a recipe",
        "run it all the same, with `effects: {trusted: true}`, if you know that it changes nothing that matters",
    ]
    return EffectError(
        f"{what}, which can't be kept from changing real files or reaching the network on this system: {reason}. "
        f"It was not run. You can:{_listed(ways)}"
    )


def skipping(tool: str) -> str:
    return f"leave it out, with `hints: {{tools: {{{tool}: {{skip: true}}}}}}` in a recipe"


def _listed(ways: list[str]) -> str:
    return "".join(f"\n- {way}" for way in ways)
