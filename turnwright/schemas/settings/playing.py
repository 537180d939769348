"""Who writes each side of a conversation, in what manner, and how a failed turn is repaired."""

import re
from typing import Literal, Self

from pydantic import Field, model_validator

from turnwright.schemas.base import Record

WRITE_BANK = "write"
ACTORS_LANGUAGE = "actor"


class Repair(Record):
    resamples: int = Field(default=2, ge=0, le=20, description="Further tries on a rung before the next one.")
    rewinds: int = Field(default=1, ge=0, le=20, description="Times a stuck conversation goes back to its last write.")
    whole_dialogues: bool = Field(
        default=False, description="Repair nothing: play each dialogue to its end, and discard it if a turn failed."
    )


class Votes(Record):
    votes: int | None = Field(
        default=None,
        ge=0,
        le=15,
        description="Model votes on each task. Default: 3 with a served model and a policy that has no rules, else 0.",
    )
    repairs: int = Field(default=2, ge=0, le=10, description="Times a task that is voted down is made again.")


class PlaySettings(Record):
    agent: Literal["auto", "free", "hinted", "guided", "scripted"] = "auto"
    user: Literal["auto", "model", "scripted"] = "auto"
    repair: Repair = Repair()
    max_scripted_share: float = Field(
        default=0.5, ge=0, le=1, description="The gate on a run with a model and a reader."
    )
    one_shot: bool = Field(default=False, description="Word a whole conversation in one model call, around the plan.")
    reasoning: bool | None = Field(
        default=None, description="Reasoning on every assistant turn, or on none. Default: what the model sent unasked."
    )
    language: str | None = Field(
        default=None, description="Translate into this language, or `actor` for the one in each user's record."
    )
    phrase_bank: str | None = Field(
        default=None, description="`write` has a model write phrasings for the tools; a path reuses an earlier bank."
    )
    review: Votes = Votes()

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
        """With no reader. Only the free rung plays, so there is no grammar to fall back on."""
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
