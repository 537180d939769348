"""The folder of an evolution. Each part of it is an ordinary run, result or model."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from turnwright.errors import InputError
from turnwright.files import write_text, writing
from turnwright.schemas.results import EVALS_FOLDER, Evolution
from turnwright.store.result_files import read_result
from turnwright.store.run_folder import RunFolder
from turnwright.store.symlinks import Boundary

_READ = re.compile(r"evolution\.json|validation|test|round-\d+")


class EvolutionFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.file, self.report_path = path / "evolution.json", path / "report.html"
        self.validation, self.test, self.best_model = path / "validation", path / "test", path / "model"
        self.advice = path / "advice.txt"

    def probe(self, number: int) -> Path:
        return self._round(number) / "probe"

    def data(self, number: int) -> Path:
        return self._round(number) / "data"

    def model(self, number: int) -> Path:
        return self._round(number) / "model"

    def draft_advice(self, number: int) -> Path:
        """For that round's model."""
        return self._round(number + 1) / "advice.txt"

    def draft_coaching(self, number: int) -> Path:
        return self._round(number) / "coaching.txt"

    def result(self, run: Path, name: str) -> Path:
        return run / EVALS_FOLDER / f"{name}.json"

    def read(self) -> Evolution | None:
        """None if there is room to begin one."""
        Boundary(self.path).check_readable(_READ)
        if self.file.is_file():
            return read_result(self.file, Evolution)
        if not RunFolder(self.path).is_vacant():
            raise InputError(f"{self.path} is not empty, and holds no evolution to resume. Choose another --out.")
        return None

    @contextmanager
    def locked(self) -> Iterator[None]:
        with ExitStack() as stack:
            with writing(self.path, InputError):
                stack.enter_context(RunFolder(self.path).locked(kept_for=self.file))
            yield

    def save(self, evolution: Evolution) -> None:
        write_text(self.file, json.dumps(evolution.model_dump(mode="json"), indent=1, ensure_ascii=False) + "\n")

    def tidy(self, evolution: Evolution) -> None:
        """Drop the checkpoints of decided rounds, point `model` at the best, and keep its advice beside it."""
        if evolution.advice and evolution.advice.kept:
            write_text(self.advice, evolution.advice.text + "\n")
        else:
            self.advice.unlink(missing_ok=True)
        for one in (one for one in evolution.rounds if one.promoted is not None):
            shutil.rmtree(self.model(one.number) / "checkpoints", ignore_errors=True)
        with suppress(OSError):  # not every file system has links
            if self.best_model.is_symlink():
                self.best_model.unlink()
            if evolution.best:
                self.best_model.symlink_to(self.model(evolution.best).relative_to(self.path), target_is_directory=True)

    def _round(self, number: int) -> Path:
        return self.path / f"round-{number}"
