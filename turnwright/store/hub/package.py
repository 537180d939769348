"""What of a folder is published. Files are chosen by name, so that nothing private goes along by default."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from turnwright.errors import InputError
from turnwright.schemas.base import Json
from turnwright.schemas.manifest import FOLDERS
from turnwright.schemas.results import EVALS_FOLDER, TRAINING_FOLDER, Training
from turnwright.store.folder import RunFolder
from turnwright.store.integrity import intact_manifest
from turnwright.store.links import Boundary
from turnwright.store.results import read_result

CARD = "README.md"
SHARD = re.compile(rf"(?:{'|'.join(FOLDERS)})/[^/]+\.parquet")
_LICENCE = re.compile(r"(?:LICEN[CS]E|NOTICE)(?:\.md|\.txt)?")
_OF_A_RUN = re.compile(
    rf"manifest\.json|report\.html|graph(?:-\d+)?\.json|profile(?:-\d+)?\.yaml|phrasings\.json|{SHARD.pattern}"
    rf"|recordings/\w+\.jsonl|(?:{EVALS_FOLDER}|{TRAINING_FOLDER})/[\w-]+\.json"
)
_OF_A_MODEL = re.compile(
    r"training\.json|(?:\w+_)?config\.json|[\w-]+\.safetensors(?:\.index\.json)?|chat_template\.jinja"
    r"|(?:tokenizer|vocab|added_tokens|special_tokens_map|tekken)\.json|(?:merges|vocab)\.txt|\w+\.model"
    r"|additional_chat_templates/\w+\.jinja"
)


@dataclass(frozen=True)
class Package:
    kind: Literal["dataset", "model"]
    files: dict[str, Path]
    left_out: list[str]
    ours: re.Pattern[str]  # a file on the Hub with such a name is stale if the folder lacks it
    record: str  # the file that names the run
    run_id: str
    real_data: bool
    recipe: dict[str, Json]


def package_of(folder: Path) -> Package:
    """Raises InputError unless the folder holds a finished run or a finished training."""
    is_model = (folder / "training.json").is_file() and not (folder / "manifest.json").exists()
    package = _model(folder) if is_model else _run(folder)
    if CARD not in package.files:
        raise InputError(f"{folder} has no {CARD}. Run the command that made the folder again, or write one.")
    return package


def _run(folder: Path) -> Package:
    manifest = intact_manifest(RunFolder(folder))
    if manifest.status != "complete":
        cause = "failed a gate" if manifest.status == "failed" else "has not finished"
        raise InputError(f"{folder} {cause}, so it isn't published. {manifest.reason or 'Run `generate` again.'}")
    if not manifest.counts.kept:
        raise InputError(f"{folder} holds no conversation.")
    files, left_out = _chosen(folder, _OF_A_RUN)
    for name in [name for name in files if SHARD.fullmatch(name) and name not in manifest.files]:
        del files[name]
        left_out.append(name)
    real = manifest.holds_real_data()
    return Package("dataset", files, left_out, _OF_A_RUN, "manifest.json", manifest.run_id, real, manifest.recipe)


def _model(folder: Path) -> Package:
    Boundary(folder).check(folder / "training.json")
    training = read_result(folder / "training.json", Training)
    if training.status != "complete":
        raise InputError(f"The training in {folder} has not finished, so it isn't published. Run `train` again.")
    files, left_out = _chosen(folder, _OF_A_MODEL)
    if not any(name.endswith(".safetensors") for name in files):
        raise InputError(f"{folder} holds no weights.")
    real = training.real_data
    return Package("model", files, left_out, _OF_A_MODEL, "training.json", training.run_id, real, {})


def _chosen(folder: Path, ours: re.Pattern[str]) -> tuple[dict[str, Path], list[str]]:
    files, left_out, boundary = {}, [], Boundary(folder)
    for name, path in _entries(folder):
        if path.is_file() and (name == CARD or ours.fullmatch(name) or _LICENCE.fullmatch(name)):
            boundary.check(path)
            files[name] = path
        else:
            left_out.append(name)
    return files, left_out


def _entries(folder: Path) -> Iterator[tuple[str, Path]]:
    """Two levels deep, without hidden entries or what a linked folder holds."""
    for entry in sorted(folder.glob("[!.]*")):
        for path in sorted(entry.glob("[!.]*")) if entry.is_dir() and not entry.is_symlink() else [entry]:
            yield path.relative_to(folder).as_posix(), path
