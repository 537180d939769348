import shlex
from typing import Annotated, Any

from typer import Argument, Exit, Option

import turnwright
from turnwright.cli import options
from turnwright.cli.streams import explaining_failures, print_json, showing_progress


def synth(
    source: Annotated[
        list[str],
        Argument(metavar="DESCRIPTION|FOLDER", help="One or more descriptions, each in quotes, or how-to documents."),
    ],
    out: Annotated[str | None, Option(metavar="DIR", help="A new or empty folder.")] = None,
    n: Annotated[int | None, Option("-n", metavar="N", help="Domains to make; a description is then a theme.")] = None,
    vary: Annotated[bool, Option("--vary", help="Take a DOMAIN, and write variants of it with no model.")] = False,
    record_kinds: Annotated[
        int | None, Option(metavar="K", help="The most kinds of record a user has. Default: 2.")
    ] = None,
    repairs: Annotated[int | None, Option(metavar="K", help="Further tries at a step, and drafts. Default: 3.")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="Default: 0.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="Default: the server's, or Granite.")] = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    sandbox: Annotated[str | None, Option(metavar="docker", help="Let the model write tools in Python.")] = None,
    image: Annotated[str | None, Option(metavar="NAME", help="The sandbox's local Docker image.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Write new domains from descriptions or documents, or variants of one. Run it again to resume."""
    settings = options.given(locals(), "source")
    with explaining_failures(), showing_progress():
        document = turnwright.synth(source, **settings)
    if as_json:
        print_json(document)
    else:
        _print(document)
    if not document["complete"]:
        raise Exit(1)


def _print(document: dict[str, Any]) -> None:
    from turnwright.cli import display

    console = display.console()
    for domain in document["domains"]:
        is_accepted = domain["status"] == "accepted"
        display.print_line(console, f"{domain['status']:<9}  {domain['file']}", "green" if is_accepted else "red")
        left_out = [text for part in ("workflows", "rules") for text, used in domain[part].items() if not used]
        for line in (*domain["reasons"], *(f"Left out: {text}" for text in left_out)):
            display.print_line(console, f"  {line}")
    display.print_line(console, f"Accepted {document['accepted']} of {len(document['domains'])} tried.", "bold")
    if document["recipe"]:
        command = f"turnwright preview {shlex.quote(document['recipe'])} --model none"
        display.print_line(console, f"The tests don't judge sense, so read each spec, and then: {command}")
    if any(domain["status"] == "rejected" for domain in document["domains"]):
        display.print_line(console, "To test a draft that you have edited, run this command again.")
