import pytest

from benchmarks.no_prefect import no_prefect
from benchmarks.weak_models import learning_from, standing_in
from turnwright.runs.mixture import sharing_graphs


@pytest.fixture(autouse=True, scope="module")
def stand_ins():
    with no_prefect(), standing_in(learning_from(4)), sharing_graphs():
        yield
