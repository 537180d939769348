import pytest


@pytest.fixture(scope="session")
def run(make_run):
    kinds, splits = ["direct", "lookup", "mistake"], {"train": 0.5, "validation": 0.15, "test": 0.35}
    return make_run("library", n=24, kinds=kinds, splits=splits, requests={"max": 1})


@pytest.fixture(scope="session")
def tiny(run, tmp_path_factory):
    from standins.tiny_model import make_tiny_model

    return str(make_tiny_model(run, tmp_path_factory.mktemp("tiny")))


@pytest.fixture(scope="session")
def tuned(run, tiny, tmp_path_factory):
    """Trained just enough to end a turn now and then."""
    from turnwright import train

    settings = {"lora_rank": 0, "batch_size": 2, "max_steps": 60, "learning_rate": 0.02, "precision": "fp32"}
    out = tmp_path_factory.mktemp("tuned")
    train("sft", run, model=tiny, out=out, general_share=0, general_check=False, **settings)
    return out


@pytest.fixture(scope="session")
def unread(run):
    """The train split's tasks, with no reader."""
    from turnwright.training.task_set import RunData

    return RunData(run).task_set("train", None)


@pytest.fixture
def read(unread):
    from standins.readers import StandInReader

    return unread.read_by(StandInReader(), None)


@pytest.fixture(scope="session")
def lookup(unread):
    """A task with several calls, of which the last is a write."""
    tasks = (task for task in unread.tasks if task.kinds == ("lookup",) and task.requests[0].changes)
    return max(tasks, key=lambda task: len(task.requests[0].steps))
