from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

import turnwright
from turnwright.cli import options
from turnwright.cli.streams import explaining_failures, print_json, showing_progress

FILES_SHOWN = 30


def publish(
    run: Annotated[str, Argument(metavar="RUN", help="A run's folder, or a trained model's.")],
    repository: Annotated[str, Argument(metavar="ORG/NAME", help="The repository, which is made if it is missing.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Check, scan and list the files. Make no request.")] = False,
    public: Annotated[bool, Option("--public", help="Make a public repository, or write to one.")] = False,
    license: Annotated[str | None, Option(metavar="ID", help="The card's licence, such as apache-2.0.")] = None,
    real_data: Annotated[bool, Option("--real-data", help="Publish even if it may hold real records.")] = False,
    allow: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Pass the scan's findings that begin so. Repeat it for more.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Write over another run in the repository.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Upload a run or a trained model to the Hugging Face Hub, privately by default."""
    settings = options.given(locals(), "run", "repository")
    with explaining_failures(), showing_progress():
        result = turnwright.publish(run, repository, **settings)
    if as_json:
        print_json(result)

    from turnwright.cli import display

    for line in _lines(result, dry_run, public):
        display.print_line(display.console(stderr=as_json), line)


def _lines(result: dict[str, Any], dry_run: bool, public: bool) -> Iterator[str]:
    from rich.filesize import decimal

    files, left_out = result["files"], result["left_out"]
    if left_out:
        yield f"Left out, as no part of the {result['type']}: {', '.join(left_out[:FILES_SHOWN])}."
    if dry_run:
        yield from (f"{decimal(size):>10}  {name}" for name, size in [*files.items()][:FILES_SHOWN])
        yield (
            f"The scan passed. {len(files):,} files ({decimal(sum(files.values()))}) would go to the "
            f"{'public' if public else 'private'} {result['type']} {result['repository']}. The Hub was not asked."
        )
        return
    yield f"Uploaded {len(result['uploaded']):,} of {len(files):,} files, and deleted {len(result['deleted']):,}."
    yield f"Version {result['tag']} is at {result['url']} ({'private' if result['private'] else 'public'})."
    if public and result["private"]:
        yield "The repository was private and stays so, since its history would show too. Change that in its settings."
