from typing import Annotated, Any

from typer import Argument, Option

import turnwright
from turnwright.cli import options
from turnwright.cli.streams import explaining_failures, print_json, showing_progress


def schedule(
    recipe: Annotated[str, Argument(metavar="RECIPE", help="A recipe file. Each run adds its n to its out.")],
    cron: Annotated[
        str | None, Option(metavar="EXPRESSION", help="When runs start, as in '0 2 * * *'. Default: the recipe's.")
    ] = None,
    timezone: Annotated[str | None, Option(metavar="ZONE", help="Of --cron, as in Europe/Paris. Default: UTC.")] = None,
    port: Annotated[
        int | None, Option("--port", metavar="PORT", help="Of the UI, if you have no Prefect API. Default: 4200.")
    ] = None,
    once: Annotated[bool, Option("--once", help="Make one run now, and serve nothing.")] = False,
    redo: Annotated[bool, Option("--redo", help="With --once: first discard the batch that failed.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Grow a dataset on a schedule: generate, verify and gate, then train, evaluate and publish."""
    settings = options.given(locals(), "recipe")
    with explaining_failures(), showing_progress():
        result = turnwright.schedule(recipe, **settings)
    if result:
        _print(result, as_json)


def _print(result: dict[str, Any], as_json: bool) -> None:
    from turnwright.cli import display
    from turnwright.schemas.manifest import Manifest
    from turnwright.store.summary import gate_table

    if as_json:
        print_json(result)
    console = display.console(stderr=as_json)
    display.print_table(console, gate_table(Manifest.model_validate(result["manifest"])))
    display.print_line(console, f"\n{result['summary']}", "bold")
    if result["model"]:
        display.print_line(console, f"The model is in {result['model']}.")
    if result["evaluation"]:
        display.print_line(console, f"Its scores are in {result['evaluation']['file']}.")
    for published in result["published"]:
        place = f"Version {published['tag']} is at {published['url']}" if "url" in published else "The scan passed"
        display.print_line(console, f"{place}, for the {published['type']} {published['repository']}.")
