import sys

import pytest
from typer.testing import CliRunner

from turnwright.cli import app


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)
