"""Writes the generated part of the manual: docs/reference.md and docs/schemas. Run it with `make docs`.

To change a line of the reference, edit the flag's help or the setting's description in the code.
"""

import json
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from typer.main import get_command

from turnwright.cli import app
from turnwright.schemas.json_schemas import published_schemas
from turnwright.schemas.model_settings import EpisodeSettings, EvalSettings
from turnwright.schemas.recipe import TASK_FIELDS, Recipe
from turnwright.schemas.training_settings import DistillSettings, DpoSettings, GrpoSettings, SftSettings, TrainSettings

DOCS = Path(__file__).parents[1] / "docs"
LISTED_ELSEWHERE = {"domains": [Recipe], "schedule.train": [TrainSettings], "schedule.evaluate": [EvalSettings]}
SETTINGS_OF = {"generate": Recipe, "train": GrpoSettings, "eval": EvalSettings}  # their flags are these, in effect
OWN_MEANING = ("--domain", "--out", "--reader-model")  # shared flags that differ from the recipe's key
OF_A_SERVER = ("base_url", "api_key_env", "endpoint")
IMPLIED = ("base-url", "api-key-env", "--json")  # the page says once which commands have these
PAGE = """\
# Reference

`make docs` writes this page from the code.

## Commands

Progress goes to standard error. The exit code is 0 on success, 1 if the work failed, stopped early or found errors, and
2 on bad input. A flag with no text is under [Shared flags](#shared-flags), or is the setting of the same name, as
`--base-url` is `base_url`. Wherever there is `--model`, `--user-model` or `--reader-model`, a served model also takes
the matching `--base-url` and `--api-key-env`. All commands but `init` and `serve` take `--json`.

{commands}

### Shared flags

{shared}

## Recipe

`a.b` means the key `b` under `a`, and defaults are in brackets. A key with no text is like the flag or the key whose
name it ends in. The user, the reader and the judge default to the agent's servers, and other roles run in process.

{recipe}

A run can't resume with another domain, profile, `hints`, `include`, `real_rows`, `duplicates` or `decontaminate`, nor
with other values of {fixed}.

## Training settings

These are keywords of `train` and `evaluate`, and keys under `--config`, `schedule.train`, `schedule.evaluate` and
`evolve.train`.

{train}

SFT adds:

{sft}

DPO adds:

{dpo}

GRPO, `distill` and `eval` take the recipe's keys for models, and:

{episodes}

GRPO adds:

{grpo}

`distill` takes GRPO's, and:

{distill}

`eval` adds:

{evaluate}
"""


def bullet(text: str) -> str:
    return textwrap.fill(f"- {text}", 120, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def quoted(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names)


def sets(flag: str, model: type[BaseModel] | None) -> bool:
    return model is not None and flag.split("/")[-1].lstrip("-").replace("-", "_") in model.model_fields


def commands() -> tuple[str, str]:
    """Each command with its own flags, and the flags that several commands describe alike."""
    found = get_command(app).commands
    flags = {
        name: [("/".join(one.opts), one.help or "") for one in command.params if one.param_type_name == "option"]
        for name, command in found.items()
    }
    shared = {}
    for (flag, text), uses in Counter(pair for pairs in flags.values() for pair in pairs).most_common():
        if uses > 1:
            shared.setdefault(flag, text)

    sections = []
    for name, command in found.items():
        arguments = [one.metavar or one.name.upper() for one in command.params if one.param_type_name == "argument"]
        common = [flag for flag, text in flags[name] if shared.get(flag) == text or sets(flag, SETTINGS_OF.get(name))]
        own = [bullet(f"`{flag}`: {text}") for flag, text in flags[name] if flag not in common]
        common = [flag for flag in common if not flag.endswith(IMPLIED)]
        if common:
            own.append(bullet(quoted(common)))
        sections += [f"### `{' '.join([name, *arguments])}`", " ".join(command.help.split()), "\n".join(own)]
    unlisted = [(flag, text) for flag, text in sorted(shared.items()) if flag in OWN_MEANING or not sets(flag, Recipe)]
    listed = "\n".join(bullet(f"`{flag}`: {text}") for flag, text in unlisted)
    return "\n\n".join(filter(None, sections)), listed


def parts_of(annotation: Any) -> Iterator[Any]:
    yield annotation
    for inner in get_args(annotation):
        yield from parts_of(inner)


def setting(key: str, field: FieldInfo) -> str:
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    shown = ""
    if isinstance(default, bool | int | float | str | dict) and default not in ("", {}):
        shown = f" ({json.dumps(default)})".replace('"', "")
    text = field.description or ""
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    if not all(choice in text for choice in choices):
        text += f" One of {quoted(choices)}."
    return bullet(f"`{key}`{shown}: {text.strip()}".removesuffix(": "))


def is_a_roles_server(key: str) -> bool:
    return key not in OF_A_SERVER and key.endswith(OF_A_SERVER)


def settings(model: type[BaseModel], *listed: type[BaseModel], prefix: str = "") -> str:
    """A line for each key and for the keys under it, less those that are alike in a model that is `listed` already."""
    known = {setting(name, field) for other in listed for name, field in other.model_fields.items()}
    lines, named = [], []
    for name, field in model.model_fields.items():
        if setting(name, field) in known:
            continue
        key = prefix + name
        nested = next((one for one in parts_of(field.annotation) if hasattr(one, "model_fields")), None)
        if is_a_roles_server(key) or (prefix == "schedule.publish." and name not in ("dataset", "model")):
            named.append(key)
        elif nested is None:
            lines.append(setting(key, field))
        elif {*nested.model_fields} == {"min", "max"}:
            lines.append(bullet(f"`{key}` (`min` {field.default.min}, `max` {field.default.max}): {field.description}"))
        else:
            if field.default in (None, ()):  # a list, or a step that is off unless it is given
                lines.append(setting(key, field))
            lines.append(settings(nested, *LISTED_ELSEWHERE.get(key, ()), prefix=f"{key}."))
    return "\n".join(filter(None, [*lines, named and bullet(quoted(named))]))


def reference() -> str:
    each_command, shared = commands()
    return PAGE.format(
        commands=each_command,
        shared=shared,
        recipe=settings(Recipe),
        fixed=quoted(TASK_FIELDS),
        train=settings(TrainSettings),
        sft=settings(SftSettings, TrainSettings),
        dpo=settings(DpoSettings, TrainSettings),
        episodes=settings(EpisodeSettings, Recipe),
        grpo=settings(GrpoSettings, TrainSettings, EpisodeSettings),
        distill=settings(DistillSettings, GrpoSettings),
        evaluate=settings(EvalSettings, EpisodeSettings),
    )


if __name__ == "__main__":
    (DOCS / "reference.md").write_text(reference())
    for name, schema in published_schemas().items():
        (DOCS / "schemas" / name).write_text(json.dumps(schema, indent=2) + "\n")
