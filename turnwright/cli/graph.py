import turnwright
from turnwright.cli import options
from turnwright.cli.streams import explaining_failures, print_json, showing_progress


def graph(
    domain: options.Source,
    profile: options.Profile = None,
    embedding_model: options.EmbeddingModel = None,
    as_json: options.AsJson = False,
) -> None:
    """Show which tools' results feed which tools' parameters."""
    settings = options.given(locals(), "domain")
    with explaining_failures(), showing_progress():
        document = turnwright.graph(domain, **settings)
    if as_json:
        print_json(document)
        return

    from turnwright.cli import display

    console = display.console()
    edges = sorted(document["edges"], key=lambda edge: (edge["target"], edge["parameter"], -edge["score"]))
    heading = None
    for edge in edges:
        if heading != (heading := f"{edge['target']}({edge['parameter']})"):
            display.print_line(console, heading, "bold")
        line = f"  <- {edge['source']}: {edge['output'] or 'its result'}  {edge['score']:.2f}"
        display.print_line(console, f"{line}  {'; '.join(edge['evidence'])}", "" if edge["confirmed"] else "dim")
    confirmed = sum(edge["confirmed"] for edge in edges)
    display.print_line(console, f"\nEdges: {len(edges)}. Confirmed by running the tools: {confirmed}.")
    for note in document["notes"]:
        display.print_line(console, f"Note: {note}", "yellow")
