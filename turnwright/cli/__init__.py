"""The command line: one small module for each command, each a call to `turnwright.api` and a way to print it.

Anything heavy is imported inside the command, so that `--help` is quick.
"""

from typing import Annotated

import typer

from turnwright.cli.check import check
from turnwright.cli.eval import evaluate
from turnwright.cli.evolve import evolve
from turnwright.cli.export import export
from turnwright.cli.generate import generate
from turnwright.cli.graph import graph
from turnwright.cli.init import init
from turnwright.cli.preview import preview
from turnwright.cli.profile import profile
from turnwright.cli.publish import publish
from turnwright.cli.report import report
from turnwright.cli.schedule import schedule
from turnwright.cli.serve import serve
from turnwright.cli.synth import synth
from turnwright.cli.train import train
from turnwright.cli.verify import verify
from turnwright.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
for command in (generate, preview, profile, check, graph, verify, report, init):
    app.command()(command)
app.command()(train)
app.command("eval")(evaluate)
app.command()(evolve)
app.command()(export)
app.command()(publish)
app.command()(serve)
app.command()(schedule)
app.command()(synth)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"turnwright {__version__}")
        raise typer.Exit


@app.callback()
def _turnwright(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Verified multi-turn tool-calling conversations from your own tools."""


def main() -> None:
    app(prog_name="turnwright")
