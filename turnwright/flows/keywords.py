"""The keyword arguments of the commands that take settings, as a caller may write them.

Each list is written once, and a command takes it as `**keywords: Unpack[...]`. Editors, type checkers, `help` and
`inspect.signature` all show its keys as parameters. A keyword that is left out, or is `...`, leaves the value of the
recipe or the config file alone. None is a value like any other, and replaces it.

The settings in schemas/ hold the defaults, limits and descriptions, and refuse a mistyped key with InputError.
tests/flows/test_keywords.py fails if a list here differs from them.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Required, TypedDict

from turnwright.flows.command import PathLike
from turnwright.schemas.base import Kind, Record, Split
from turnwright.schemas.training_settings import Advantage, Branch, Hint, Method, Prefix, TeacherTurns

Section = Mapping[str, Any] | Record  # a key with keys of its own, as in budget={"minutes": 10}
OneOrMore = str | Sequence[str]


class _Reader(TypedDict, total=False):
    reader_model: PathLike | None
    reader_base_url: OneOrMore
    reader_api_key_env: str | None


class _Players(TypedDict, total=False):
    model: PathLike | None
    base_url: OneOrMore
    api_key_env: str | None
    endpoint: Section | None
    user: Literal["auto", "model", "scripted"]
    user_model: PathLike | None
    user_base_url: OneOrMore
    user_api_key_env: str | None
    user_endpoint: Section | None
    reader_endpoint: Section | None
    temperature: float
    max_tokens: int
    seed: int
    vllm: Section


class _Recipe(_Players, total=False):
    """A recipe's keys, but for those to which `serve` or `profile` gives a meaning of its own."""

    # The run
    n: int
    concurrency: int | None
    shard_size: int
    budget: Section
    workers: int | None
    ray: str | None
    # The domain
    domains: Sequence[str | Section]
    include: Sequence[str]
    real_rows: bool
    live: Section
    profile: PathLike | None
    traces: PathLike | None
    profile_tools: int
    hints: Mapping[str, Any]
    effects: Section
    mcp: Section
    sandbox: Literal["none", "docker"]
    image: str
    limits: Section
    embedding_model: PathLike
    recordings: PathLike | None
    # The tasks
    kinds: Mapping[Kind, float] | Mapping[str, float] | OneOrMore | None
    requests: Section
    shape: Section
    must_call_any: Sequence[str]
    distractors: int | None
    hold_out: Sequence[str]
    exclude: Sequence[str | int]
    splits: Mapping[Split, float] | Mapping[str, float]
    only_split: Split | None
    target: PathLike | Sequence[Section]
    helpful_errors: float
    # The conversations
    agent: Literal["auto", "free", "hinted", "guided", "scripted"]
    repair: Section
    one_shot: bool
    tool_model: PathLike | None
    tool_base_url: OneOrMore
    reasoning: bool | None
    language: str | None
    phrase_bank: PathLike | None
    review: Section
    student: PathLike | None
    student_base_url: OneOrMore
    student_endpoint: Section | None
    coaching: str
    # What is kept
    checks: PathLike | Sequence[str]
    rules: Section
    judge: Section
    duplicates: Section
    decontaminate: Section
    min_yield: float
    min_coverage: float
    max_scripted_share: float
    max_replay_errors: int
    # For `evolve` and `schedule`
    evolve: Section
    schedule: Section


class ServeKeywords(_Recipe, total=False):
    out: PathLike | None


class ProfileKeywords(_Recipe, _Reader, total=False):
    domain: PathLike


class RecipeKeywords(ProfileKeywords, total=False):
    out: PathLike | None


class EvolveKeywords(RecipeKeywords, total=False):
    rounds: int
    probe: int
    validation: int
    test: int
    trials: int
    aimed_share: float
    pool: int
    mastered: float
    warm_up: int
    min_gain: float
    student_plays: bool
    revise_coaching: bool
    hinted_probe: bool
    new_workflows: int
    advice: bool
    method: Method
    train: Mapping[str, Any]


class EvalKeywords(_Players, _Reader, total=False):
    benchmark: str | None
    split: Split
    tasks: Sequence[str]
    n: int | None
    trials: int
    against: PathLike | None
    out: PathLike | None
    coaching: str
    hinted: bool
    concurrency: int
    agent_command: OneOrMore
    agent_seconds: float


class TrainKeywords(_Players, _Reader, total=False):
    """Of the inherited keys, `model` and `seed` are for every method, and the rest for grpo and distill."""

    out: PathLike
    max_steps: int | None
    epochs: float
    learning_rate: float | None
    batch_size: int
    micro_batch_size: int | None
    max_length: int | None
    lora_rank: int
    lora_layers: int | None
    save: Literal["merged", "adapter"]
    save_steps: int
    precision: Literal["auto", "bf16", "fp32"]
    gradient_checkpointing: bool
    chat_template: PathLike | None
    general_share: float
    general_weight: float
    action_weight: float
    general_check: bool
    # For sft
    target: Literal["agent", "user", "tool", "reader", "conversation"]
    # For all but sft
    beta: float
    # For dpo
    sft_weight: float
    right_turns: int
    segment_turns: int
    # For grpo and distill
    group_size: int
    max_sampled_tokens: int | None
    advantage: Advantage
    discount: float
    branch: Branch
    hint_below: float
    hint: Hint
    task_pool: int
    teacher: PathLike | None
    teacher_base_url: OneOrMore
    teacher_api_key_env: str | None
    teacher_turns: TeacherTurns
    teacher_weight: float
    prefix: Prefix
    max_importance_ratio: float
    max_staleness: int
    max_failed_turns: int | None
    agent_command: OneOrMore
    agent_seconds: float
    concurrency: int
    # For distill
    takeover_below: float


class SynthKeywords(TypedDict, total=False):
    out: Required[PathLike]
    n: int
    vary: bool
    record_kinds: int
    repairs: int
    seed: int
    model: PathLike | None
    base_url: OneOrMore
    api_key_env: str | None
    endpoint: Section | None
    temperature: float
    max_tokens: int
    vllm: Section
    sandbox: Literal["none", "docker"]
    image: str
    limits: Section
