"""Whether the library of domains alone teaches the single steps of BFCL's multi-turn cases, whose APIs it doesn't hold.

pip install --no-deps --target BFCL bfcl-eval mpmath
python -m benchmarks.bfcl_steps FOLDER BFCL [-n 100] [--cases 40] [--dry-run]      Run it again to resume.

Of the 200 base cases, 100 are the test split. Choose settings on the validation split, and give `--split test` once, at
the end. `next_call` says how a step is judged. Results and states come from BFCL's own API classes, and as in its
checker, a state is their public attributes. No model writes the data, and the replies stay in FOLDER.
"""

import argparse
import ast
import importlib
import inspect
import json
import sys
from collections.abc import Sequence
from copy import deepcopy
from functools import cache, partial
from pathlib import Path

from benchmarks import next_call
from benchmarks.next_call import Call, Case, Played, json_lines
from benchmarks.next_call_training import add_options, own_run, training_tokens, tuned_on
from turnwright.verifiers.audit.toolsets import from_row

TEST_CASES = 100


def bfcl_cases(bfcl: Path) -> list[Case]:
    sys.path.append(str(bfcl))
    from bfcl_eval.constants import executable_backend_config as config

    data = bfcl / "bfcl_eval/data"
    file = next(data.glob("BFCL_v*[0-9]_multi_turn_base.json"))
    answers = {row["id"]: row["ground_truth"] for row in json_lines(data / "possible_answer" / file.name)}

    @cache
    def specs(api: str) -> list[dict]:
        written = json_lines(data / "multi_turn_func_doc" / config.MULTI_TURN_FUNC_DOC_FILE_MAPPING[api])
        return [tool.spec for tool in from_row(written).tools.values()]

    cases = []
    for row in json_lines(file):
        # The larger API comes first, so that more cases share a long prefix.
        apis = sorted(row["involved_classes"], key=lambda api: -len(json.dumps(specs(api))))
        kinds = [getattr(importlib.import_module(config.CLASS_FILE_PATH_MAPPING[api]), api) for api in apis]
        turns = zip(row["question"], answers[row["id"]], strict=True)
        requests = [(said["content"], [_parsed(text, kinds) for text in gold]) for (said,), gold in turns]
        tools = [spec for api in apis for spec in specs(api)]
        defaults = {name: own for kind in kinds for name, own in _defaults(kind).items()}
        cases.append(Case(row["id"], tools, requests, partial(_play, kinds, row["initial_config"]), defaults))
    return cases


@cache
def _defaults(kind: type) -> dict[str, dict]:
    return {
        name: {
            key: one.default
            for key, one in inspect.signature(method).parameters.items()
            if one.default is not one.empty
        }
        for name, method in inspect.getmembers(kind, inspect.isfunction)
    }


def _parsed(text: str, kinds: list[type]) -> Call:
    """A gold call is Python, and may have positional arguments."""
    call = ast.parse(text, mode="eval").body
    method = next(getattr(kind, call.func.id) for kind in kinds if hasattr(kind, call.func.id))
    _, *names = inspect.signature(method).parameters
    given = dict(zip(names, call.args, strict=False)) | {one.arg: one.value for one in call.keywords}
    return Call(call.func.id, {name: ast.literal_eval(value) for name, value in given.items()})


def _play(kinds: list[type], states: dict, calls: Sequence[Call]) -> Played:
    """BFCL's runner passes calls to `eval`, so the methods are called here. Results are written as it writes them."""
    apis, results, failed = [kind() for kind in kinds], [], []
    for api in apis:
        if hasattr(api, "_load_scenario"):
            api._load_scenario(deepcopy(states.get(type(api).__name__, {})))
    for name, arguments in calls:
        try:
            result = next(getattr(api, name) for api in apis if hasattr(api, name))(**deepcopy(arguments))
            failed.append(isinstance(result, dict) and "error" in result)
        except Exception as error:
            result = f"Error during execution: {error}"
            failed.append(True)
        results.append(json.dumps(result, default=str) if isinstance(result, dict) else str(result))
    state = [{key: value for key, value in vars(api).items() if not key.startswith("_")} for api in apis]
    return Played(results, state, failed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("bfcl", type=Path)
    add_options(parser, conversations=100, cases=40)
    given = parser.parse_args()
    folder, cases = given.folder.resolve(), bfcl_cases(given.bfcl)
    steps = next_call.steps_of(next_call.in_split(cases, given.split, TEST_CASES)[: given.cases])
    if given.stand_ins:
        return next_call.print_stand_ins(steps)
    folder.mkdir(parents=True, exist_ok=True)
    next_call.print_tokens(steps, given.model)
    if not (tuned := given.score):
        run = own_run("general", folder, given, cases)
        training_tokens(run, folder / given.name, given)
        if given.dry_run:
            return None
        tuned = tuned_on(run, folder / given.name, given)
    models = {given.name: tuned, "before": given.model}
    return next_call.print_comparison(steps, next_call.verdicts_of(steps, models, folder))


if __name__ == "__main__":
    main()
