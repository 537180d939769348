"""The settings of each trainer. One run serves many trainings, so they are not part of its recipe."""

from typing import Any, Literal, Self

from pydantic import model_validator

from turnwright.schemas.base import REQUIRED, Record, setting
from turnwright.schemas.model_settings import EpisodeSettings

Method = Literal["sft", "dpo", "grpo"]
ON_POLICY: tuple[Method, ...] = ("grpo",)  # the methods that play episodes
Target = Literal["agent", "user", "tool", "reader", "conversation"]
Advantage = Literal["episode", "leave_one_out", "discounted", "mixed", "gated", "shared_state"]


class TrainSettings(Record):
    model: str = setting(REQUIRED, "The model, folder or adapter to start from.", min_length=1)
    out: str = setting(REQUIRED, "The trained model's folder.", min_length=1)
    max_steps: int | None = setting(None, "Training steps. Default: as many as `epochs` takes.", ge=1)
    epochs: float = setting(1, "Passes over the data.", gt=0, le=1000)
    learning_rate: float | None = setting(
        None,
        "Default: 2e-4 for SFT, else 1e-5; a tenth for full weights. Up to triple for a narrow model's LoRA SFT.",
        gt=0,
        le=1,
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
        0.4, "The share of rows about other tools, on which the model is kept as it was. 0 for GRPO.", ge=0, le=0.9
    )
    general_weight: float = setting(2, "The weight of their KL divergence from the starting model.", gt=0, le=100)
    general_check: bool = setting(True, "End by checking general tool calling, before and after.")
    seed: int = setting(0, "The seed for the adapter and the order of the data.", ge=0, lt=2**32)

    @model_validator(mode="after")
    def _lora_has_a_rank(self) -> Self:
        if not self.lora_rank and (self.save == "adapter" or self.lora_layers):
            raise ValueError("lora_rank 0 trains the full weights, so there is no adapter")
        return self


class SftSettings(TrainSettings):
    target: Target = setting("agent", "The role to teach.")

    @model_validator(mode="before")
    @classmethod
    def _only_an_agent_calls_tools(cls, given: Any) -> Any:
        is_another = isinstance(given, dict) and given.get("target", "agent") != "agent"
        return {"general_share": 0, "general_check": False} | given if is_another else given


class DpoSettings(TrainSettings):
    beta: float = setting(0.1, "DPO's beta. A higher one stays closer to the starting model.", gt=0, le=100)
    sft_weight: float = setting(1, "The weight of the chosen turn's own SFT loss.", ge=0, le=100)


class GrpoSettings(TrainSettings, EpisodeSettings):
    model: str = setting(REQUIRED, "The model, folder or adapter to start from.", min_length=1)
    temperature: float = setting(1, "The sampling temperature of rollouts.", gt=0, le=2)
    general_share: float = setting(0, "The share of rows about other tools.", ge=0, le=0.9)
    group_size: int = setting(8, "Episodes of each task in a step.", ge=2, le=1024)
    max_sampled_tokens: int | None = setting(None, "End at the step that has sampled this many tokens in all.", ge=1)
    advantage: Advantage = setting("episode", "How a group's rewards become each turn's advantage.")
    discount: float = setting(0.9, "The discount on later turns' rewards, for advantages that use returns.", ge=0, le=1)
    branch: Literal["never", "failure", "after_failure", "random"] = setting(
        "never", "Where to fork one episode of each task, for a second group."
    )
    max_failed_turns: int | None = setting(None, "End an episode after this many failed turns.", ge=1)
    beta: float = setting(0, "The weight of the KL penalty.", ge=0, le=100)

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.base_url and not self.lora_rank:
            raise ValueError("a server gets new weights as a LoRA adapter, so base_url needs a lora_rank above 0")
        if self.agent_command and self.branch != "never":
            raise ValueError("an agent program can't be forked in the middle, so agent_command needs branch: never")
        if self.branch == "after_failure" and self.max_failed_turns == 1:
            raise ValueError("with max_failed_turns 1 no turn follows a failure, so after_failure has nowhere to fork")
        if self.user == "model" and not (self.user_model or self.user_base_url):
            raise ValueError("the user mode 'model' needs user_model or user_base_url")
        return self


SETTINGS: dict[Method, type[TrainSettings]] = {"sft": SftSettings, "dpo": DpoSettings, "grpo": GrpoSettings}
