"""A student beside the agent's model, and the rounds in which `evolve` trains it."""

from typing import Self

from pydantic import Field, model_validator

from turnwright.schemas.base import Json, Record
from turnwright.schemas.settings.fields import Urls
from turnwright.schemas.settings.training import Method

MAX_COACHING = 2000  # characters


class Rounds(Record):
    rounds: int = Field(default=3, ge=1, le=1000)
    probe: int = Field(default=100, ge=1, description="Fresh tasks on which each round looks for failures.")
    validation: int = Field(default=100, ge=1, description="Tasks that decide each promotion.")
    test: int = Field(default=100, ge=0, description="Tasks that compare the last model with the first, at the end.")
    trials: int = Field(default=4, ge=1, le=1000, description="Episodes of each of those tasks.")
    aimed_share: float = Field(default=0.8, ge=0, le=1, description="The most of a round's data that is aimed.")
    pool: int = Field(default=24, ge=1, le=200, description="The most weaknesses that are aimed at.")
    mastered: float = Field(default=0.9, gt=0, le=1, description="The share served from which one is retired.")
    warm_up: int = Field(default=2, ge=0, le=1000, description="Rounds with helpful errors and shorter aimed tasks.")
    min_gain: float = Field(default=0, ge=0, lt=1, description="The rise in the score that a promotion must exceed.")
    student_plays: bool = Field(default=False, description="The student writes each turn first, and is repaired.")
    revise_coaching: bool = Field(default=False, description="Rewrite `coaching` from the teacher's own failures.")
    method: Method = "sft"
    train: dict[str, Json] = Field(default={}, description="Settings of that trainer.")


class EvolveSettings(Record):
    student: str | None = Field(
        default=None, min_length=1, description="A model that plays the `free` rung, while the agent's model repairs."
    )
    student_base_url: Urls = Field(default=(), description="Its servers. Without one, it runs in process.")
    coaching: str = Field(
        default="", max_length=MAX_COACHING, description="Instructions that the agent's model sees, and the data lacks."
    )
    evolve: Rounds = Rounds()

    @model_validator(mode="after")
    def _a_student_is_a_model(self) -> Self:
        if (self.student or "").lower() == "none":
            raise ValueError("The student must be a model. Leave the key out to have none")
        return self
