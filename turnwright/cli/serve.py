from typing import Annotated

from typer import Argument, Option

import turnwright
from turnwright.cli import options
from turnwright.cli.streams import explaining_failures, showing_progress


def serve(
    source: Annotated[str, Argument(metavar="DOMAIN|RUN", help="A run's folder, or a domain or recipe to sample.")],
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="Default: 127.0.0.1. Others need a token in $TURNWRIGHT_TOKEN.")
    ] = None,
    port: Annotated[int | None, Option("--port", metavar="PORT", help="0 takes a free one. Default: 8750.")] = None,
    split: Annotated[str | None, Option("--split", metavar="SPLIT", help="Default: train.")] = None,
    max_episodes: Annotated[int | None, Option(metavar="N", help="Episodes open at once. Default: 4096.")] = None,
    idle_seconds: Annotated[float | None, Option(metavar="S", help="When an episode expires. Default: 900.")] = None,
    reader_model: options.EpisodeReader = None,
    reader_base_url: options.EpisodeReaderUrl = None,
    reader_api_key_env: options.EpisodeReaderKey = None,
    domain: options.RunsDomain = None,
    n: Annotated[int | None, Option("-n", metavar="N", help="Tasks to sample from a domain. Default: 100.")] = None,
    seed: options.Seed = None,
    kinds: options.Kinds = None,
    embedding_model: options.EmbeddingModel = None,
) -> None:
    """Offer tasks to outside trainers over HTTP, with OpenEnv's reset, step and reward."""
    settings = options.given(locals(), "source")
    with explaining_failures(), showing_progress():
        turnwright.serve(source, **settings)
