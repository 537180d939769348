from typing import Annotated

from typer import Argument, Option

import turnwright
from turnwright.cli import options
from turnwright.cli.streams import explaining_failures, print_json, showing_progress


def report(
    run: Annotated[str, Argument(metavar="RUN", help="A run, an evolution, or what `verify --out` wrote.")],
    out: Annotated[str | None, Option(metavar="FILE", help="The page. Default: RUN/report.html.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Rebuild a run's report, with its latest evaluations and trainings."""
    with explaining_failures(), showing_progress():
        document = turnwright.report(run, out=out)
    if as_json:
        print_json(document)
        return

    from turnwright.cli import display

    display.print_line(display.console(), f"Wrote {document['file']}.")
