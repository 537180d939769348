import pytest

from turnwright.models.families import family_of


@pytest.mark.parametrize(
    ("model", "parser"),
    [("Qwen/Qwen3-8B", "hermes"), ("tuned/qwen3_8b_sft", "hermes"), ("Qwen/Qwen3.5-9B", "qwen3_coder")],
)
def test_a_size_is_not_taken_for_a_version(model, parser):
    assert family_of(model).tool_parser == parser
