"""Telling two sets of weights with one name apart."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from turnwright.schemas.base import digest

_NOT_THE_MODEL = ("README.md", "training.json")


def version_of(model: str) -> str | None:
    """Of a folder's content, or of a cached model's commit. An adapter's covers its base. None if it isn't here."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        return _cached_commit(model)
    files = [file for file in sorted(folder.glob("[!.]*")) if file.is_file() and file.name not in _NOT_THE_MODEL]
    base = _base_of(folder)
    is_own_base = base and _base_of(Path(base).expanduser())  # or a chain of adapters could loop
    return digest([(file.name, _hash_of(file)) for file in files], base and not is_own_base and version_of(base))


def _cached_commit(model: str) -> str | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # not a name that the Hub could have
        for name in "config.json", "adapter_config.json":
            if isinstance(file := try_to_load_from_cache(model, name), str):
                return Path(file).parent.name
    return None


def _base_of(folder: Path) -> str | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(json.loads((folder / "adapter_config.json").read_bytes())["base_model_name_or_path"])
    return None


def _hash_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
