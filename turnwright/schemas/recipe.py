"""The recipe: a run's settings. Each setting that `generate` takes as a flag is a field of `Recipe`, at the bottom.

Its keys are flat, but each group of them is a class, so that code can ask for only the group that it reads. The groups
on domains and tasks are in `domain_settings`, and those on models in `model_settings`.
"""

import os
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, field_validator, model_validator

from turnwright.schemas.base import REQUIRED, Json, Record, setting
from turnwright.schemas.domain_settings import (
    GraphSettings,
    IsolationSettings,
    MixSettings,
    SourceSettings,
    TaskSettings,
)
from turnwright.schemas.messages import Severity
from turnwright.schemas.model_settings import (
    OR_ONE,
    Endpoint,
    EvalSettings,
    ModelName,
    ModelSettings,
    Urls,
    VariableName,
    Vllm,
)
from turnwright.schemas.training_settings import Method, TrainSettings

DEFAULT_CONCURRENCY = 32  # for each server, until its queue says otherwise


class Budget(Record):
    tasks: int | None = setting(
        None, "Tasks to try. Default: 50, plus 5 per conversation wanted and 20 per one kept.", ge=1
    )
    tokens: int | None = setting(None, "Prompt and completion tokens to spend, roughly.", ge=1)
    minutes: float | None = setting(
        None, "Start no conversation after this many minutes of playing.", gt=0, allow_inf_nan=False
    )


class RunSettings(Record):
    n: int = setting(100, "Conversations to keep.", ge=1)
    out: str | None = setting(None, "The run's folder, or an fsspec URL.", min_length=1)
    concurrency: int | None = setting(
        None, "The most conversations in flight. Default: what the servers take.", ge=1, le=4096
    )
    shard_size: int = setting(1000, "Tasks in a shard.", ge=1)
    budget: Budget = setting(Budget(), "What one command may spend.")
    workers: int | None = setting(
        None, "Worker processes that play the conversations. Default: none, or one per Ray node.", ge=1, le=4096
    )
    ray: str | None = setting(None, "The Ray cluster for the workers: `auto`, `HOST:PORT` or `ray://HOST:PORT`.")
    vllm: Vllm = setting(Vllm(), "How vLLM is started, when no server is named.")

    @field_validator("ray", mode="before")
    @classmethod
    def _an_address(cls, value: object) -> object:
        if value is None or value == "auto":
            return value
        address = re.fullmatch(r"(?:ray://)?(?:[\w.-]+|\[[\da-fA-F:]+\]):([0-9]{1,5})", str(value))
        if not address or not 0 < int(address[1]) < 2**16:
            raise ValueError("give auto, HOST:PORT as in head:6379, or ray://HOST:PORT as in ray://head:10001")
        return value


# Who writes each side of a conversation, in what manner, and how a failed turn is repaired.

WRITE_BANK = "write"
ACTORS_LANGUAGE = "actor"


class Repair(Record):
    resamples: int = setting(2, "Further tries at a turn before the next fallback level.", ge=0, le=20)
    rewinds: int = setting(1, "Times a stuck conversation goes back to its last write.", ge=0, le=20)
    whole_dialogues: bool = setting(False, "Repair nothing, and discard a conversation if any turn failed.")


class Votes(Record):
    votes: int | None = setting(
        None, "Votes on each task. Default: 3 with a served model and no policy rules, else 0.", ge=0, le=15
    )
    repairs: int = setting(2, "Times a task that is voted down is made again.", ge=0, le=10)


class PlaySettings(Record):
    agent: Literal["auto", "free", "hinted", "guided", "scripted"] = setting(
        "auto", "`auto` goes down the fallback levels; any other value uses that level alone."
    )
    user: Literal["auto", "model", "scripted"] = setting(
        "auto", "Who words the user's turns. `auto` is the model, if there is a reader."
    )
    repair: Repair = setting(Repair(), "How a failed turn is tried again.")
    max_scripted_share: float = setting(
        0.5, "Gate: the most of the agent's turns that are scripted, given a model and a reader.", ge=0, le=1
    )
    one_shot: bool = setting(False, "Word a whole conversation in one model call, around the plan.")
    tool_model: ModelName | None = setting(
        None, "Imagines the results of tools that fit no record. Default: the agent's.", min_length=1
    )
    tool_base_url: Urls = setting((), "Its servers. Default: it runs in process.")
    reasoning: bool | None = setting(
        None, "Reasoning on every assistant turn, or on none. Default: whatever the model sent."
    )
    language: str | None = setting(None, "Translate into this language, or `actor` for the one in each user's record.")
    phrase_bank: str | None = setting(
        None, "`write` has a model write phrasings for the tools; a path reuses earlier ones."
    )
    review: Votes = setting(Votes(), "A model's votes on whether each task is sound.")

    @model_validator(mode="after")
    def _one_shot_follows_the_plan(self) -> Self:
        if self.one_shot and self.agent in ("free", "hinted"):
            raise ValueError(f"one_shot takes its calls from the plan, so the agent can't be {self.agent}")
        return self

    @property
    def translates(self) -> bool:
        return self.language is not None and not re.fullmatch(r"en([-_]\w+)?|english", self.language.lower())

    @property
    def keeps_unread_prose(self) -> bool:
        """With no reader. Only the free level plays, so there is no grammar to fall back on."""
        return self.agent == "free" or (self.agent == "auto" and self.repair.whole_dialogues)

    def needing_a_writer(self) -> list[str]:
        """The keys that need a model even where both sides are scripted."""
        needs = {"language": self.translates, "phrase_bank": self.phrase_bank == WRITE_BANK}
        return [key for key, needed in (needs | {"review": bool(self.review.votes)}).items() if needed]

    def needing_a_reader(self) -> list[str]:
        """The settings that exist only to get a model's prose."""
        needs = {
            "one_shot": self.one_shot,
            "agent: guided": self.agent == "guided",
            "language": self.translates,
            "phrase_bank: write": self.phrase_bank == WRITE_BANK,
        }
        return [setting for setting, needed in needs.items() if needed]


# Checks beyond the built-in ones: the user's functions, rules as data, and a model's checklist.


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


Texts = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], OR_ONE]
Patterns = Annotated[tuple[Annotated[str, AfterValidator(_compiles)], ...], OR_ONE]


class CallBudget(Record):
    calls: int = setting(REQUIRED, "The most calls allowed.", ge=0)
    tool: str = setting("*", "The tools that count: a name, or a pattern such as `search_*`.")
    per: Literal["turn", "user_message", "conversation"] = setting("conversation", "What the calls are counted over.")


class CallOrder(Record):
    first: str = setting(REQUIRED, "A tool or pattern that must have succeeded in an earlier turn.")
    then: str = setting(REQUIRED, "The tool or pattern that has to wait for `first`.")


class ReplyFormat(Record):
    max_words: int | None = setting(None, "The most words in a reply.", ge=1)
    must_match: Patterns = setting((), "Regular expressions that every reply must contain.")
    never_match: Patterns = setting((), "Regular expressions that no reply may contain.")
    json_schema: dict[str, JsonValue] | None = setting(None, "A JSON Schema that every reply must fit.")
    beside_calls: bool = setting(True, "Whether a turn that makes calls may have prose too.")


class Rules(Record):
    budgets: tuple[CallBudget, ...] = setting((), "Limits on the number of calls.")
    order: tuple[CallOrder, ...] = setting((), "Tools that must be called before others.")
    replies: ReplyFormat = setting(ReplyFormat(), "The form that the agent's replies must have.")


class Judge(Record):
    checklist: dict[Annotated[str, Field(pattern=r"^[\w-]{1,40}$")], Annotated[str, Field(min_length=1)]] = setting(
        {}, "Yes-or-no questions about an agent's turn, by name. A good turn gets a yes.", max_length=20
    )
    severity: Severity = setting("warning", "Whether a no is an error or a warning.")
    reward: float = setting(0, "What an episode gains if all answers are yes, and loses if all are no.", ge=0, le=1)
    model: ModelName | None = setting(None, "The model that answers, if no reader is named. Default: the agent's.")
    base_url: Texts = setting((), "That model's servers. Default: the recipe's `base_url`.")
    api_key_env: VariableName | None = setting(None, "The environment variable with the key of that model's server.")


class CheckSettings(Record):
    checks: Texts = setting((), "Your own checks: `file.py`, `file.py:name`, `module` or `module:name`.")
    rules: Rules = setting(Rules(), "Further checks as data: call budgets, call order and the form of replies.")
    judge: Judge = setting(Judge(), "A checklist that a model answers about each of the agent's turns.")


# Which verified conversations are kept.


class Duplicates(Record):
    similarity: float = setting(
        0.9, "The cosine similarity from which requests are alike. 1 drops only exact duplicates.", ge=0.5, le=1
    )
    among: Literal["same_calls", "all"] = setting(
        "same_calls", "Compare only conversations whose tasks have the same calls, or all of a domain's."
    )


class Decontaminate(Record):
    files: tuple[str, ...] = setting((), "Files of prompts or conversations that no request may match.")
    benchmarks: tuple[str, ...] = setting((), "Likewise `bfcl` or `tau2`, which are installed on first use.")
    similarity: float = setting(
        0.9, "The cosine similarity from which a request matches. 1 goes by shared words only.", ge=0.5, le=1
    )

    @model_validator(mode="before")
    @classmethod
    def _from_files(cls, value: Any) -> Any:
        return {"files": value} if isinstance(value, str | os.PathLike | list | tuple) else value

    @field_validator("files", mode="before", json_schema_input_type=list[str] | str)
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        files = value if isinstance(value, list | tuple) else [value]
        return [os.fspath(file) if isinstance(file, os.PathLike) else file for file in files]


class CurationSettings(Record):
    duplicates: Duplicates = setting(Duplicates(), "Which conversations are dropped as near-duplicates.")
    decontaminate: Decontaminate = setting(Decontaminate(), "Test sets that the data must not overlap.")


# A student beside the agent's model, and the rounds in which `evolve` trains it.

MAX_COACHING = 2000  # characters


class Rounds(Record):
    rounds: int = setting(3, "Rounds of finding failures, generating and training.", ge=1, le=1000)
    probe: int = setting(100, "Fresh tasks on which each round looks for failures.", ge=1)
    validation: int = setting(100, "Validation tasks, which decide whether a round's model is promoted.", ge=1)
    test: int = setting(100, "Test tasks, which compare the last model with the first. 0 skips that.", ge=0)
    trials: int = setting(4, "Episodes of each task.", ge=1, le=1000)
    aimed_share: float = setting(0.5, "The largest share of a round's data that is aimed at weaknesses.", ge=0, le=1)
    pool: int = setting(24, "The most weaknesses that are aimed at.", ge=1, le=200)
    mastered: float = setting(0.9, "The share of its episodes that a weakness must pass to be retired.", gt=0, le=1)
    warm_up: int = setting(2, "Rounds with helpful errors and shorter aimed tasks.", ge=0, le=1000)
    min_gain: float = setting(0, "The rise in the score that a promotion must exceed.", ge=0, lt=1)
    student_plays: bool = setting(False, "The student writes each turn first, and the agent's model repairs it.")
    revise_coaching: bool = setting(False, "Rewrite `coaching` from the failures of the agent's model.")
    hinted_probe: bool = setting(True, "Play each probe with hints too, and favour the failures that they mend.")
    new_workflows: int = setting(4, "Workflows that a served teacher writes each round, from failures.", ge=0, le=12)
    advice: bool = setting(False, "Write advice for the best model's prompt, from its failures.")
    method: Method = setting("sft", "The trainer.")
    train: dict[str, Json] = setting({}, "That trainer's settings.")


class EvolveSettings(Record):
    student: str | None = setting(
        None, "The model to train. In `generate` it tries each turn first, and the agent's model repairs.", min_length=1
    )
    student_base_url: Urls = setting((), "The student's servers. Default: it runs in process.")
    student_endpoint: Endpoint | None = setting(None, "The student's `endpoint`.")
    coaching: str = setting(
        "", "Instructions that the agent's model sees, and that stay out of the data.", max_length=MAX_COACHING
    )
    evolve: Rounds = setting(Rounds(), "The rounds of `turnwright evolve`.")

    @model_validator(mode="after")
    def _a_student_is_a_model(self) -> Self:
        if (self.student or "").lower() == "none":
            raise ValueError("The student must be a model. Leave the key out to have none")
        return self


# The gates that a run must pass, and what each scheduled run does once it has passed them.


class Train(TrainSettings):
    method: Method = setting("sft", "The trainer.")
    out: str = setting(REQUIRED, "The folder for the models, each in its own, such as `shop-3000`.", min_length=1)
    config: str | None = setting(None, "A YAML file of further settings, as for `train --config`.")
    keep: int | None = setting(None, "Delete all but this many of the latest models.", ge=1)


class Publish(Record):
    dataset: str | None = setting(None, "The dataset's Hugging Face repository, as `ORG/NAME`.")
    model: str | None = setting(None, "The trained model's repository.")
    public: bool = setting(False, "Make public repositories, or write to them.")
    license: str | None = setting(None, "The card's licence, such as `apache-2.0`.")
    real_data: bool = setting(False, "Publish even if it may hold real records.")
    allow: tuple[str, ...] = setting((), "Pass the secret scan's findings that begin with these texts.")
    dry_run: bool = setting(False, "Check and list the files, but upload nothing.")


class Schedule(Record):
    cron: str | None = setting(None, "When runs start, such as `0 2 * * *`.")
    timezone: str = setting("UTC", "The time zone of `cron`, such as `Europe/Paris`.")
    until: int | None = setting(None, "The size at which the dataset stops growing.", ge=1)
    train: Train | None = setting(None, "Train a model after each run.")
    evaluate: EvalSettings | None = setting(
        None, "Evaluate after each run: by default, the trained model against its start."
    )
    publish: Publish = setting(Publish(), "Publish to the Hugging Face Hub after each run.")

    @model_validator(mode="after")
    def _stages_fit(self) -> Self:
        if self.publish.model and not self.train:
            raise ValueError("publish.model needs `train`")
        if self.evaluate and not (self.train or self.evaluate.model or self.evaluate.base_url):
            raise ValueError("`evaluate` needs `train`, or its own model or base_url")
        if self.evaluate and self.evaluate.benchmark:
            raise ValueError("`evaluate` plays the dataset's own tasks. Run `eval --benchmark` on the trained model")
        if self.evaluate and self.evaluate.out:
            raise ValueError("leave out evaluate.out: each run's result goes in the dataset's evals/")
        return self


class ScheduleSettings(Record):
    min_yield: float = setting(0, "Gate: the least share of the new tasks that must be kept.", ge=0, le=1)
    min_coverage: float = setting(0, "Gate: the least share of each domain's tools that must be called.", ge=0, le=1)
    max_replay_errors: int = setting(0, "Gate: the most errors when a scheduled run replays every row.", ge=0)
    schedule: Schedule = setting(Schedule(), "What `turnwright schedule` does in each run.")


# A task depends only on the domain, these fields and its index, so a run can't resume with other values.
TASK_FIELDS = (*TaskSettings.model_fields, *GraphSettings.model_fields)


class Recipe(  # pydantic lists the last base's fields first
    ScheduleSettings,
    EvolveSettings,
    CurationSettings,
    CheckSettings,
    PlaySettings,
    ModelSettings,
    TaskSettings,
    GraphSettings,
    IsolationSettings,
    SourceSettings,
    RunSettings,
    MixSettings,
):
    """A run's settings: the keys of a recipe file."""
