"""A run's settings. Each setting that `generate` takes as a flag is a field here."""

from turnwright.schemas.settings.checking import CheckSettings
from turnwright.schemas.settings.curation import CurationSettings
from turnwright.schemas.settings.evolving import EvolveSettings
from turnwright.schemas.settings.graph import GraphSettings
from turnwright.schemas.settings.isolation import IsolationSettings
from turnwright.schemas.settings.mixing import MixSettings
from turnwright.schemas.settings.models import ModelSettings
from turnwright.schemas.settings.playing import PlaySettings
from turnwright.schemas.settings.running import RunSettings
from turnwright.schemas.settings.scheduling import ScheduleSettings
from turnwright.schemas.settings.sources import SourceSettings
from turnwright.schemas.settings.tasks import TaskSettings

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
