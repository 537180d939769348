"""The settings of each trainer. One run serves many trainings, so they are not part of its recipe."""

from typing import Any, Literal, Self

from pydantic import model_validator

from turnwright.schemas.base import REQUIRED, Record, setting
from turnwright.schemas.model_settings import NO_MODEL, EpisodeSettings, ModelName, Urls, VariableName

Method = Literal["sft", "dpo", "grpo", "distill"]
ON_POLICY: tuple[Method, ...] = ("grpo", "distill")  # the methods that play episodes
Target = Literal["agent", "user", "tool", "reader", "conversation"]
Advantage = Literal[
    "episode", "leave_one_out", "discounted", "mixed", "gated", "shared_state", "data_flow", "likelihood", "critic"
]
Branch = Literal["never", "failure", "after_failure", "random", "entropy"]
Hint = Literal["finding", "plan"]
TeacherTurns = Literal["auto", "all", "failure"]
Prefix = Literal["own", "stored", "shrinking", "takeover"]


class TrainSettings(Record):
    model: str = setting(REQUIRED, "The model, folder or adapter to start from.", min_length=1)
    out: str = setting(REQUIRED, "The trained model's folder.", min_length=1)
    max_steps: int | None = setting(None, "Training steps. Default: as many as `epochs` takes.", ge=1)
    epochs: float = setting(1, "Passes over the data.", gt=0, le=1000)
    learning_rate: float | None = setting(
        None, "Default: 1e-4 for SFT and distill, else 1e-5; a tenth for full weights.", gt=0, le=1
    )
    batch_size: int = setting(
        8, "Conversations, pairs or tasks in a step, over all processes. A small SFT takes fewer.", ge=1
    )
    micro_batch_size: int | None = setting(
        None, "Conversations, pairs or episodes in one pass. Default: what fits.", ge=1
    )
    max_length: int | None = setting(
        None, "The longest row, in tokens; longer ones are left out. Default: the model's window.", ge=16
    )
    lora_rank: int = setting(16, "The LoRA adapter's rank. 0 trains the full weights.", ge=0, le=1024)
    lora_layers: int | None = setting(None, "Adapt only this many of the top layers. Default: all.", ge=1)
    save: Literal["merged", "adapter"] = setting("merged", "Save merged weights, or the adapter alone.")
    save_steps: int = setting(50, "Steps between checkpoints.", ge=1)
    precision: Literal["auto", "bf16", "fp32"] = setting(
        "auto", "The number format. `auto` is bf16 where that is fast."
    )
    gradient_checkpointing: bool = setting(
        True, "Recompute activations to save memory; on a GPU, only those that don't fit."
    )
    chat_template: str | None = setting(None, "A Jinja file, in place of the model's own chat template.")
    general_share: float = setting(
        0.2, "The share of examples about other tools, which keep general skill. 0 for GRPO.", ge=0, le=0.9
    )
    general_weight: float = setting(0.15, "The weight of their loss.", gt=0, le=100)
    general_check: bool = setting(True, "End by checking general tool calling, before and after.")
    seed: int = setting(0, "The seed for the adapter and the order of the data.", ge=0, lt=2**32)

    def _require(self, is_met: object, need: str, *keys: str) -> None:
        """Without what they need, these settings would be ignored."""
        for key in keys if not is_met else ():
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"{key} needs {need}")

    @model_validator(mode="after")
    def _lora_has_a_rank(self) -> Self:
        if not self.lora_rank and (self.save == "adapter" or self.lora_layers):
            raise ValueError("lora_rank 0 trains the full weights, so there is no adapter")
        return self


class SftSettings(TrainSettings):
    target: Target = setting("agent", "The role to teach.")
    action_weight: float = setting(8, "The added weight of calls, and of the choice to make none.", ge=0, le=1000)

    @model_validator(mode="before")
    @classmethod
    def _only_an_agent_calls_tools(cls, given: Any) -> Any:
        is_another = isinstance(given, dict) and given.get("target", "agent") != "agent"
        return {"general_share": 0, "general_check": False, "action_weight": 0} | given if is_another else given


class DpoSettings(TrainSettings):
    beta: float = setting(0.1, "DPO's beta. A higher one stays closer to the starting model.", gt=0, le=100)
    sft_weight: float = setting(1, "The weight of the chosen turn's own SFT loss.", ge=0, le=100)
    right_turns: int = setting(3, "Other turns in that loss, per pair.", ge=0, le=16)
    segment_turns: int = setting(1, "Agent turns in each side of a pair.", ge=1, le=16)

    @model_validator(mode="after")
    def _has_a_use_for_right_turns(self) -> Self:
        self._require(self.sft_weight or not self.right_turns, "an sft_weight above 0", "right_turns")
        return self


class GrpoSettings(TrainSettings, EpisodeSettings):
    model: str = setting(REQUIRED, "The model, folder or adapter to start from.", min_length=1)
    temperature: float = setting(1, "The sampling temperature of rollouts.", gt=0, le=2)
    general_share: float = setting(0, "The share of rows about other tools.", ge=0, le=0.9)
    group_size: int = setting(8, "Episodes of each task in a step. With the `plan`, 2.", ge=2, le=1024)
    max_sampled_tokens: int | None = setting(None, "Stop after sampling this many tokens.", ge=1)
    max_failed_turns: int | None = setting(1, "End an episode after this many failed turns.", ge=1)
    beta: float = setting(0, "The weight of the KL penalty.", ge=0, le=100)
    # Credit
    advantage: Advantage = setting("episode", "How a group's rewards become each turn's advantage.")
    discount: float = setting(0.9, "The discount on later turns' rewards, for advantages that use returns.", ge=0, le=1)
    # Exploration
    branch: Branch = setting("never", "Where to fork one episode of each task, for a second group.")
    hint_below: float = setting(0, "Retry a group, hinted, below this share of successes.", ge=0, le=1)
    hint: Hint = setting("finding", "Show the `finding` or the `plan`.")
    task_pool: int = setting(0, "Task structures kept for making variants.", ge=0, le=4096)
    # The teacher
    teacher: ModelName | None = setting("plan", "A model, `self`, `plan` or `none`.")
    teacher_base_url: Urls = setting((), "Its vLLM servers. Default: in process.")
    teacher_api_key_env: VariableName | None = setting(None, "The variable with their key.")
    teacher_turns: TeacherTurns = setting(
        "auto", "`all`, or the first `failure` and its recovery. `auto` is `failure` for `self`."
    )
    teacher_weight: float = setting(1, "Its term's weight. With the `plan`, 4.", gt=0, le=100)
    prefix: Prefix = setting("own", "What precedes the student's turns.")
    # Rollouts on vLLM
    max_importance_ratio: float = setting(2, "The cap on vLLM's correction.", ge=1, le=100)
    max_staleness: int = setting(0, "1 overlaps vLLM's rollouts with updates.", ge=0, le=1)

    @property
    def teacher_kind(self) -> Literal["model", "self", "plan"] | None:
        if self.teacher_base_url or self.teacher not in (None, NO_MODEL, "self", "plan"):
            return "model"
        return "self" if self.teacher == "self" else "plan" if self.teacher == "plan" else None

    @model_validator(mode="after")
    def _with_dependent_defaults(self) -> Self:
        """They don't count as given, so that a resumed training can keep its own."""

        def by_default(**values: Any) -> None:
            vars(self).update({key: value for key, value in values.items() if key not in self.model_fields_set})

        if self.agent_command or self.teacher_base_url:
            by_default(teacher=None)
        if self.teacher_kind == "plan" and not isinstance(self, DistillSettings):
            by_default(group_size=2, teacher_weight=4.0)  # its term needs many tasks, and no group
        if self.branch == "after_failure" or self.teacher_turns == "failure" or self.teacher == "self":
            by_default(max_failed_turns=2)  # so that there is a recovery
        return self

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.base_url and not self.lora_rank:
            raise ValueError("a server gets new weights as a LoRA adapter, so base_url needs a lora_rank above 0")
        if self.branch == "after_failure" and self.max_failed_turns == 1:
            raise ValueError("with max_failed_turns 1 no turn follows a failure, so after_failure has nowhere to fork")
        if self.user == "model" and not (self.user_model or self.user_base_url):
            raise ValueError("the user mode 'model' needs user_model or user_base_url")
        if self.task_pool and self.prefix in ("stored", "shrinking"):
            raise ValueError(f"a new task has no stored conversation, so task_pool rules out prefix: {self.prefix}")
        if self.prefix == "takeover" and (self.teacher_kind != "model" or not isinstance(self, DistillSettings)):
            raise ValueError("prefix: takeover needs `train distill`, with a model as the teacher")
        if self.teacher_base_url and self.teacher in (NO_MODEL, "self", "plan"):
            raise ValueError(f"the teacher {self.teacher!r} is on no server, so leave out teacher_base_url")
        if self.prefix == "stored" and self.branch in ("random", "after_failure"):
            raise ValueError(f"with prefix: stored only one turn is played, so {self.branch} has nowhere to fork")
        if self.max_staleness and self.teacher_kind == "model" and not self.teacher_base_url:
            raise ValueError("a teacher in process would take the update's memory, so max_staleness needs it served")
        self._require(self.teacher_kind, "a teacher", "teacher_weight", "teacher_turns")
        self._require(self.teacher_base_url, "teacher_base_url", "teacher_api_key_env")
        self._require(self.hint_below or self.teacher == "self", "hint_below, or teacher: self", "hint")
        return self

    @model_validator(mode="after")
    def _compares_like_with_like(self) -> Self:
        """vLLM reports probabilities before the temperature."""
        comparing = {
            "a teacher that scores": self.teacher_kind in ("model", "self"),
            "max_staleness": self.max_staleness,
        }
        if self.temperature != 1 and (name := next(filter(comparing.get, comparing), None)):
            raise ValueError(f"{name} compares probabilities, so it needs temperature: 1")
        return self

    @model_validator(mode="after")
    def _suits_an_agent_program(self) -> Self:
        forking = {"branch": self.branch != "never", "hint_below": self.hint_below, "prefix": self.prefix != "own"}
        if self.agent_command and (name := next(filter(forking.get, forking), None)):
            raise ValueError(f"an agent program can't be forked in the middle, so agent_command rules out {name}")
        prompting = {f"teacher: {self.teacher}": self.teacher_kind in ("self", "plan")}
        prompting["advantage: likelihood"] = self.advantage == "likelihood"
        if self.agent_command and (name := next(filter(prompting.get, prompting), None)):
            raise ValueError(f"an agent program writes its own prompts, so agent_command rules out {name}")
        return self


class DistillSettings(GrpoSettings):
    """GRPO's teacher alone: no reward is paid."""

    batch_size: int = setting(16, "Tasks in a step.", ge=1)
    group_size: int = setting(1, "Episodes of each task in a step.", ge=1, le=1024)
    teacher: ModelName | None = setting(None, "A model, `self` or `plan`.")
    takeover_below: float = setting(0.01, "The token probability that triggers a takeover.", gt=0, lt=1)

    @model_validator(mode="after")
    def _has_only_a_teacher(self) -> Self:
        if not self.teacher_kind:
            raise ValueError("distill needs a teacher: a model, `self` or `plan`, or else teacher_base_url")
        if self.advantage != "episode" or self.hint_below:
            raise ValueError("distill pays no reward. For `advantage` or `hint_below`, give grpo the teacher")
        if self.task_pool and self.group_size == 1:
            raise ValueError("one episode's reward can't vary, so task_pool needs a group_size above 1")
        self._require(self.prefix == "takeover", "prefix: takeover", "takeover_below")
        return self


SETTINGS: dict[Method, type[TrainSettings]] = {
    "sft": SftSettings,
    "dpo": DpoSettings,
    "grpo": GrpoSettings,
    "distill": DistillSettings,
}
