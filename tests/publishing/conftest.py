import shutil

import pytest


@pytest.fixture(scope="session")
def library(make_run):
    kinds, splits = ["lookup", "mistake", "parallel"], {"train": 0.6, "validation": 0.2, "test": 0.2}
    return make_run("library", n=12, kinds=kinds, splits=splits, requests={"max": 2})


@pytest.fixture
def run(library, tmp_path):
    """A copy to change."""
    return shutil.copytree(library, tmp_path / "run")
