"""The gates that a run must pass, and what each scheduled run does once it has passed them."""

from typing import Self

from pydantic import Field, model_validator

from turnwright.schemas.base import Record
from turnwright.schemas.settings.training import EvalSettings, Method, TrainSettings


class Train(TrainSettings):
    method: Method = "sft"
    out: str = Field(min_length=1, description="Each model goes in a folder under this, such as shop-3000.")
    config: str | None = Field(default=None, description="A YAML file of further settings, as for `train --config`.")
    keep: int | None = Field(default=None, ge=1, description="Delete all but this many of the latest models.")


class Publish(Record):
    dataset: str | None = Field(default=None, description="The run's repository, as ORG/NAME.")
    model: str | None = Field(default=None, description="The trained model's repository.")
    public: bool = False
    license: str | None = None
    real_data: bool = False
    allow: tuple[str, ...] = ()
    dry_run: bool = False


class Schedule(Record):
    cron: str | None = Field(default=None, description="When runs start, such as `0 2 * * *`.")
    timezone: str = Field(default="UTC", description="Of `cron`, such as Europe/Paris.")
    until: int | None = Field(default=None, ge=1, description="The size at which the dataset stops growing.")
    train: Train | None = None
    evaluate: EvalSettings | None = Field(default=None, description="Its `model` is by default the trained one.")
    publish: Publish = Publish()

    @model_validator(mode="after")
    def _stages_fit(self) -> Self:
        if self.publish.model and not self.train:
            raise ValueError("publish.model needs `train`")
        if self.evaluate and not (self.train or self.evaluate.model or self.evaluate.base_url):
            raise ValueError("`evaluate` needs `train`, or its own model or base_url")
        if self.evaluate and self.evaluate.out:
            raise ValueError("leave out evaluate.out: each run's result goes in the dataset's evals/")
        return self


class ScheduleSettings(Record):
    min_yield: float = Field(default=0, ge=0, le=1, description="Gate: the share of the new tasks that are kept.")
    min_coverage: float = Field(default=0, ge=0, le=1, description="Gate: the share of each domain's tools called.")
    max_replay_errors: int = Field(default=0, ge=0, description="Gate: errors when a scheduled run replays every row.")
    schedule: Schedule = Field(default=Schedule(), description="Read only by `turnwright schedule`.")
