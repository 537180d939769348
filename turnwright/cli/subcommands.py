"""One function for each command: its flags, a call to the Python function of that name, and what it prints.

The docstrings and `help` texts are the command reference. Nothing heavy is imported here, so that `--help` is quick.
"""

import tempfile
from typing import Annotated, Any

from typer import Argument, Exit, Option

import turnwright
from turnwright.cli import options, printers
from turnwright.cli.streams import call, explaining_failures, given, print_json, show, showing_progress
from turnwright.store.formats import EXPORTED


def init(folder: Annotated[str, Argument(metavar="FOLDER", help="A new or empty folder.")]) -> None:
    """Write a small working domain to start from."""
    show(printers.init(call("init", locals(), "folder"), folder))


def graph(
    domain: options.Source,
    profile: options.Profile = None,
    embedding_model: options.EmbeddingModel = None,
    as_json: options.AsJson = False,
) -> None:
    """Show which tools' results feed which tools' parameters."""
    show(printers.graph(call("graph", locals(), "domain")), not as_json)


def check(
    domain: options.Source,
    profile: options.Profile = None,
    embedding_model: options.EmbeddingModel = None,
    as_json: options.AsJson = False,
) -> None:
    """Show what became of each tool, which ones no task reaches, and what of the policy nothing enforces."""
    show(printers.check(call("check", locals(), "domain")), not as_json)


def profile(
    domain: options.Source,
    out: Annotated[
        str, Option(metavar="FILE", help="The profile. One that exists is brought up to date.")
    ] = "profile.yaml",
    traces: options.Traces = None,
    model: Annotated[
        str | None, Option(metavar="NAME|none", help="The writer; with none, code drafts it. Default: the server's.")
    ] = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    as_json: options.AsJson = False,
) -> None:
    """Have a model write what the tools, records and policy mean, and test each entry. Run it again to resume."""
    show(printers.profile(call("profile", locals(), "domain")), not as_json)


def preview(
    domain: options.Source,
    n: Annotated[int | None, Option("-n", metavar="N", help="Conversations to print. Default: 3.")] = None,
    seed: options.Seed = None,
    profile: options.Profile = None,
    traces: options.Traces = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    user_model: options.UserModel = None,
    user_base_url: options.UserBaseUrl = None,
    user_api_key_env: options.UserApiKeyEnv = None,
    reader_model: options.Reader = None,
    reader_base_url: options.ReaderBaseUrl = None,
    reader_api_key_env: options.ReaderApiKeyEnv = None,
    agent: options.Agent = None,
    user: options.User = None,
    kinds: options.Kinds = None,
    checks: options.Checks = None,
    concurrency: options.Concurrency = None,
    embedding_model: options.EmbeddingModel = None,
    as_json: options.AsJson = False,
) -> None:
    """Print the first few conversations of a run, estimate the rest, and write nothing."""
    show(printers.preview(call("preview", locals(), "domain")), not as_json)


def generate(
    domain: options.Source,
    n: Annotated[int | None, Option("-n", metavar="N", help="Conversations to keep. Default: 100.")] = None,
    out: Annotated[str | None, Option(metavar="RUN", help="The run's folder, or an fsspec URL.")] = None,
    seed: options.Seed = None,
    profile: options.Profile = None,
    traces: options.Traces = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    user_model: options.UserModel = None,
    user_base_url: options.UserBaseUrl = None,
    user_api_key_env: options.UserApiKeyEnv = None,
    reader_model: options.Reader = None,
    reader_base_url: options.ReaderBaseUrl = None,
    reader_api_key_env: options.ReaderApiKeyEnv = None,
    agent: options.Agent = None,
    user: options.User = None,
    kinds: options.Kinds = None,
    checks: options.Checks = None,
    target: Annotated[
        str | None,
        Option(metavar="EVAL|RUN", help="Aim at the failures in this result of `eval`, or in a run's traces."),
    ] = None,
    concurrency: options.Concurrency = None,
    embedding_model: options.EmbeddingModel = None,
    conversations: Annotated[
        int, Option("--show", metavar="K", min=0, help="Print K of the conversations at the end.")
    ] = 0,
    as_json: options.AsJson = False,
) -> None:
    """Write verified conversations to a folder. Run it again to resume, or with a higher -n to add more."""
    settings = given(locals(), "domain", "conversations")
    with explaining_failures():
        from turnwright.store.gates import Unfinished
        from turnwright.store.recipe_file import read_recipe

        def tell(manifest: dict[str, Any]) -> None:
            if as_json:
                print_json(manifest)
            show(printers.generate(manifest, place, conversations), stderr=as_json)

        place = str(read_recipe(domain, settings).out)
        try:
            with showing_progress():
                manifest = turnwright.generate(domain, **settings)
        except Unfinished as error:
            tell(error.manifest.document())
            raise
        tell(manifest)


def verify(
    data: Annotated[
        str,
        Argument(metavar="RUN|FILE", help="A run; or a JSON, JSON Lines or Parquet file, a folder, or a Hub dataset."),
    ],
    tools: options.Tools = None,
    domain: Annotated[
        str | None,
        Option("--domain", metavar="DOMAIN", help="Runs the calls. A run needs it unless it is bundled or made here."),
    ] = None,
    checks: Annotated[
        list[str] | None,
        Option(
            metavar="FILE", help="Your own checks: file.py, module:name, or a recipe with checks, rules or a judge."
        ),
    ] = None,
    out: Annotated[str | None, Option(metavar="DIR", help="Write a copy of FILE with the bad turns masked.")] = None,
    ignore_keys: options.IgnoreKeys = None,
    reader_model: options.AuditReader = None,
    reader_base_url: options.ReaderBaseUrl = None,
    reader_api_key_env: options.ReaderApiKeyEnv = None,
    as_json: options.AsJson = False,
) -> None:
    """Replay a run and repeat every check, or audit anybody's conversations. Exits with 1 on any error."""
    flags = {**locals(), "as_json": False}
    with tempfile.TemporaryFile("w+", encoding="ascii") as file:
        first, every = printers.FirstFindings(), printers.AllFindings(file)
        document = call("verify", flags | {"on_finding": every if as_json else first}, "data")
        if as_json:
            every.print_in(document)
        else:
            show(printers.verify(document, first, out))
    raise Exit(1 if document["errors"] else 0)


def import_traces(
    files: Annotated[list[str], Argument(metavar="FILES", help="Files, folders or Hub datasets of conversations.")],
    out: Annotated[str, Option(metavar="RUN", help="A new or empty folder.")],
    tools: options.Tools = None,
    checks: options.Checks = None,
    ignore_keys: options.IgnoreKeys = None,
    keep_personal_data: Annotated[
        bool, Option("--keep-personal-data", help="Don't replace names, contact details, card numbers and keys.")
    ] = False,
    name_model: Annotated[
        str | None, Option(metavar="NAME", help="The model or folder that finds names. Default: dslim/bert-base-NER.")
    ] = None,
    reader_model: options.AuditReader = None,
    reader_base_url: options.ReaderBaseUrl = None,
    reader_api_key_env: options.ReaderApiKeyEnv = None,
    as_json: options.AsJson = False,
) -> None:
    """Make a run of an agent's logs, with personal data replaced, and show where the agent fails."""
    show(printers.import_traces(call("import_traces", locals(), "files"), out), stderr=as_json)


def report(
    run: Annotated[str, Argument(metavar="RUN", help="A run, an evolution, or what `verify --out` wrote.")],
    out: Annotated[str | None, Option(metavar="FILE", help="The page. Default: RUN/report.html.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Rebuild a run's report, with its latest evaluations and trainings."""
    document = call("report", locals(), "run")
    show([f"Wrote {document['file']}."], not as_json)


def train(
    method: Annotated[
        str, Argument(metavar="sft|dpo|grpo|distill", help="On conversations, pairs, rewards or a teacher.")
    ],
    run: options.Run,
    model: Annotated[str | None, Option(metavar="NAME", help="The model or folder to start from.")] = None,
    out: Annotated[str | None, Option(metavar="DIR", help="The trained model's folder.")] = None,
    target: Annotated[
        str | None, Option(metavar="ROLE", help="For sft: agent, user, tool, reader or conversation. Default: agent.")
    ] = None,
    max_steps: Annotated[
        int | None, Option(metavar="K", help="Optimizer steps. Default: as many as the epochs take.")
    ] = None,
    epochs: Annotated[float | None, Option(metavar="E", help="Passes over the data. Default: 1.")] = None,
    learning_rate: Annotated[
        float | None, Option(metavar="RATE", help="The peak rate. Default: by method and rank.")
    ] = None,
    batch_size: Annotated[
        int | None, Option(metavar="B", help="Rows, pairs or tasks a step. Default: up to 8.")
    ] = None,
    max_length: Annotated[
        int | None, Option(metavar="N", help="The longest row, in tokens. Default: the model's window.")
    ] = None,
    lora_rank: Annotated[int | None, Option(metavar="R", help="0 trains the full weights. Default: 16.")] = None,
    save: Annotated[
        str | None, Option(metavar="merged|adapter", help="Whole weights, or only the LoRA adapter. Default: merged.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="S", help="Seeds the training. Default: 0.")] = None,
    advantage: Annotated[
        str | None, Option(metavar="NAME", help="For grpo: how rewards become advantages. Default: episode.")
    ] = None,
    max_sampled_tokens: Annotated[
        int | None, Option(metavar="N", help="For grpo and distill: end once this many tokens are sampled.")
    ] = None,
    base_url: Annotated[
        list[str] | None, Option(metavar="URL", help="For grpo and distill: a vLLM server that samples the rollouts.")
    ] = None,
    teacher: Annotated[
        str | None, Option(metavar="NAME", help="For grpo and distill: a model, self, none or plan, grpo's default.")
    ] = None,
    teacher_base_url: Annotated[
        list[str] | None, Option(metavar="URL", help="The teacher's vLLM server. Default: in process.")
    ] = None,
    teacher_api_key_env: Annotated[
        str | None, Option(metavar="VAR", help="The environment variable with that server's key.")
    ] = None,
    agent_command: options.AgentCommand = None,
    user: options.EpisodeUser = None,
    user_model: options.EpisodeUserModel = None,
    user_base_url: options.UserBaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    user_api_key_env: options.UserApiKeyEnv = None,
    reader_model: options.EpisodeReader = None,
    reader_base_url: options.ReaderBaseUrl = None,
    reader_api_key_env: options.ReaderApiKeyEnv = None,
    domain: options.RunsDomain = None,
    config: Annotated[str | None, Option(metavar="FILE", help="A YAML file with these and other settings.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the audit, and stop.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Train a model on a run. Run it again to resume."""
    record = call("train", {**locals(), "as_json": False, "on_audit": _show_audit}, "method", "run")

    from turnwright.training.training_job import is_main_process

    if is_main_process():
        if as_json:
            print_json(record)
        show(printers.train(record, out), not dry_run, stderr=as_json)


def _show_audit(audit: dict[str, Any]) -> None:
    from turnwright.cli.display import console

    show(printers.training_audit(audit, bool(console(stderr=True).color_system)), stderr=True)


def evaluate(
    run: Annotated[str | None, Argument(metavar="RUN", help="A run's folder.")] = None,
    benchmark: Annotated[
        str | None, Option(metavar="NAME[:SUITES]", help="Play bfcl or tau2 in place of a run, as in tau2:retail.")
    ] = None,
    model: Annotated[
        str | None,
        Option(metavar="NAME|none", help="A model, a folder, or none for the gold calls. Default: the server's."),
    ] = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    agent_command: options.AgentCommand = None,
    against: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Compare with another model, or with an earlier result.")
    ] = None,
    trials: Annotated[int | None, Option("-k", "--trials", metavar="K", help="Episodes a task. Default: 4.")] = None,
    n: Annotated[int | None, Option("-n", metavar="N", help="Play only the first N tasks.")] = None,
    split: Annotated[str | None, Option("--split", metavar="SPLIT", help="The tasks to play. Default: test.")] = None,
    temperature: Annotated[float | None, Option(metavar="T", help="For sampling. Default: 0.7.")] = None,
    max_tokens: Annotated[int | None, Option(metavar="N", help="The cap on one reply. Default: 1024.")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="Seeds the model's sampling. Default: 0.")] = None,
    user: options.EpisodeUser = None,
    user_model: options.EpisodeUserModel = None,
    user_base_url: options.UserBaseUrl = None,
    user_api_key_env: options.UserApiKeyEnv = None,
    reader_model: options.EpisodeReader = None,
    reader_base_url: options.ReaderBaseUrl = None,
    reader_api_key_env: options.ReaderApiKeyEnv = None,
    concurrency: options.Concurrency = None,
    domain: options.RunsDomain = None,
    config: Annotated[str | None, Option(metavar="FILE", help="A YAML file with these and other settings.")] = None,
    out: Annotated[str | None, Option(metavar="FILE", help="The result. Default: a new file in RUN/evals.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Play a run's held-out tasks or a public benchmark with a model, unaided, and score it."""
    result = call("evaluate", locals(), "run")
    show((printers.evaluate if run else printers.benchmark)(result), stderr=as_json)


def evolve(
    domain: options.Source,
    student: Annotated[str | None, Option(metavar="NAME", help="The model or folder to train.")] = None,
    out: Annotated[str | None, Option(metavar="DIR", help="The folder for its data, models and report.")] = None,
    rounds: Annotated[int | None, Option(metavar="R", help="Rounds of data and training. Default: 3.")] = None,
    n: Annotated[int | None, Option("-n", metavar="N", help="Conversations a round. Default: 100.")] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="How each round trains: sft, dpo, grpo or distill. Default: sft.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME|none", help="The teacher, or none to script it. Default: as for generate.")
    ] = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    reader_model: Annotated[
        str | None, Option(metavar="NAME|none", help="Reads the prose. Default: a served teacher, if it qualifies.")
    ] = None,
    reader_base_url: options.ReaderBaseUrl = None,
    reader_api_key_env: options.ReaderApiKeyEnv = None,
    seed: options.Seed = None,
    as_json: options.AsJson = False,
) -> None:
    """Train a model in rounds, on data aimed at its failures. Run it again to resume, or with more --rounds."""
    show(printers.evolve(call("evolve", locals(), "domain")), stderr=as_json)


def serve(
    source: Annotated[str, Argument(metavar="DOMAIN|RUN", help="A run's folder, or a domain or recipe to sample.")],
    host: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Any but loopback needs a token in $TURNWRIGHT_TOKEN. Default: 127.0.0.1."),
    ] = None,
    port: Annotated[int | None, Option("--port", metavar="PORT", help="0 takes a free one. Default: 8750.")] = None,
    split: Annotated[str | None, Option("--split", metavar="SPLIT", help="The tasks to offer. Default: train.")] = None,
    max_episodes: Annotated[int | None, Option(metavar="N", help="Episodes open at once. Default: 4096.")] = None,
    idle_seconds: Annotated[float | None, Option(metavar="S", help="When an episode expires. Default: 900.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="A model to offer agent programs.")] = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    reader_model: options.EpisodeReader = None,
    reader_base_url: options.ReaderBaseUrl = None,
    reader_api_key_env: options.ReaderApiKeyEnv = None,
    domain: options.RunsDomain = None,
    n: Annotated[int | None, Option("-n", metavar="N", help="Tasks to sample from a domain. Default: 100.")] = None,
    seed: options.Seed = None,
    kinds: options.Kinds = None,
    embedding_model: options.EmbeddingModel = None,
) -> None:
    """Offer tasks to outside trainers over HTTP, with OpenEnv's reset, step and reward."""
    call("serve", locals(), "source")


def record(
    upstream: Annotated[str, Option(metavar="URL", help="The model server that the agent would call.")],
    out: Annotated[str, Option(metavar="RUN", help="A new folder, or an earlier recording to add to.")],
    port: Annotated[int | None, Option("--port", metavar="PORT", help="0 takes a free one. Default: 8760.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Record an agent's OpenAI or Anthropic calls through a local proxy, until Ctrl-C."""
    show(printers.record(document := call("record", locals()), out), stderr=as_json)
    raise Exit(1 if document["problem"] else 0)


def export(
    run: options.Run,
    format: Annotated[str, Option("--format", metavar="NAME", help=f"One of {', '.join(EXPORTED)}.")],
    out: Annotated[str, Option(metavar="DIR", help="A new or empty folder.")],
    authors: Annotated[
        str | None, Option(metavar="A,...", help="Train only on their turns, such as free,hinted. Default: all.")
    ] = None,
    arguments: Annotated[
        str | None, Option(metavar="text|object", help="A call's arguments, for trl and turns. Default: object.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a run's conversations in another trainer's format."""
    show(printers.export(call("export", locals(), "run"), out), stderr=as_json)


def publish(
    run: Annotated[str, Argument(metavar="RUN", help="A run's folder, or a trained model's.")],
    repository: Annotated[str, Argument(metavar="ORG/NAME", help="The repository, which is made if it is missing.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Check, scan and list the files. Make no request.")] = False,
    public: Annotated[bool, Option("--public", help="Make a public repository, or write to one.")] = False,
    license: Annotated[str | None, Option(metavar="ID", help="The card's licence, such as apache-2.0.")] = None,
    real_data: Annotated[bool, Option("--real-data", help="Publish even if it may hold real records.")] = False,
    allow: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Allow what the secret scan finds, if it begins with TEXT. Repeat it for more."),
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Write over another run in the repository.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Upload a run or a trained model to the Hugging Face Hub, privately by default."""
    show(printers.publish(call("publish", locals(), "run", "repository"), dry_run, public), stderr=as_json)


def schedule(
    recipe: Annotated[str, Argument(metavar="RECIPE", help="A recipe file. Each run adds its n to its out.")],
    cron: Annotated[
        str | None, Option(metavar="EXPRESSION", help="When runs start, as in '0 2 * * *'. Default: the recipe's.")
    ] = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="The time zone of --cron, as in Europe/Paris. Default: UTC.")
    ] = None,
    port: Annotated[
        int | None, Option("--port", metavar="PORT", help="The UI's port, if you have no Prefect API. Default: 4200.")
    ] = None,
    once: Annotated[bool, Option("--once", help="Make one run now, and serve nothing.")] = False,
    redo: Annotated[bool, Option("--redo", help="With --once: first discard the batch that failed.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Grow a dataset on a schedule: generate, verify and gate, then train, evaluate and publish."""
    if document := call("schedule", locals(), "recipe"):
        show(printers.schedule(document), stderr=as_json)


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
    repairs: Annotated[int | None, Option(metavar="K", help="Retries of a failed step. Default: 3.")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="The same seed gives the same domains. Default: 0.")] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="The model that writes them. Default: the server's.")
    ] = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    sandbox: Annotated[str | None, Option(metavar="docker", help="With --vary: run the original in Docker.")] = None,
    image: Annotated[str | None, Option(metavar="NAME", help="The sandbox's local Docker image.")] = None,
    config: Annotated[str | None, Option(metavar="FILE", help="A YAML file with these and other settings.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Write new domains from descriptions or documents, or variants of one. Run it again to resume."""
    show(printers.synth(document := call("synth", locals(), "source")), not as_json)
    raise Exit(0 if document["complete"] else 1)


def doctor(
    recipe: Annotated[str | None, Argument(metavar="[RECIPE]", help="A recipe whose servers are probed.")] = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    as_json: options.AsJson = False,
) -> None:
    """Probe a server or this machine, and say how to fix what fails."""
    show(printers.doctor(document := call("doctor", locals(), "recipe")), not as_json)
    raise Exit(0 if document["ok"] else 1)
