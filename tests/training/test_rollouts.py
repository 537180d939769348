"""Rollouts, with a stand-in policy that follows the plan or stalls."""

import pytest

from standins.models import calls, says
from standins.readers import StandInReader
from turnwright.models.chat import ContextOverflow, Prompt
from turnwright.models.replies import read_reply
from turnwright.schemas.rows import Usage
from turnwright.schemas.training_settings import GrpoSettings
from turnwright.simulators.script import planned_move
from turnwright.simulators.user import User
from turnwright.training.on_policy.episode_trainer import parser_for, tasks_at
from turnwright.training.on_policy.rollouts import RolloutSampler, outside_prose, tools_of
from turnwright.training.task_set import RunData
from turnwright.training.trainer_setup import StartingModel
from turnwright.verifiers import rewards


class StandInRoller(RolloutSampler):
    """`slip(number, rollout)` may give the turn that the numbered rollout takes in place of the plan's."""

    def __init__(self, model, slip, **settings):
        settings = GrpoSettings(model=model, out="unused", group_size=3, **settings)
        self.renderer, self.slip, self.seen, self.written = StartingModel(settings).renderer, slip, [], []
        super().__init__(self.renderer, parser_for(self.renderer), settings, 4096)

    async def _reply(self, rollout, sample, seed):
        self.seen += [rollout] * all(rollout is not one for one in self.seen)
        number, episode = [one is rollout for one in self.seen].index(True), rollout.episode

        async def by_the_character(*_):  # which no tokenizer would give back
            move = planned_move(episode.now)
            turn = self.slip(number, rollout) or says(move.line.text).model_copy(update={"tool_calls": move.calls})
            if episode.reader and not move.calls:
                episode.reader.knows(move.message())
            text = self.renderer.turn(episode.messages, turn, tools_of(episode))[1].removesuffix("<|im_end|>")
            tokens = [token for character in text for token in self.renderer.encode(character)]
            self.written.append((number, tokens := tokens + [*self.renderer.stop_tokens] * (turn.name != "cut")))
            return tokens

        return await super()._reply(rollout, by_the_character, seed)


@pytest.fixture
async def opened(run):
    task_set = RunData(run).task_set("train", None).read_by(StandInReader(), None)
    return await task_set.opened(next(task for task in task_set.tasks if task.kinds == ("mistake",)), User())


def second_turn_of_the_first(turn):
    return lambda number, rollout: turn if (number, len(rollout.turns)) == (0, 1) else None


async def test_sampled_ids_are_kept_and_all_else_is_masked(tiny, opened):
    roller = StandInRoller(tiny, second_turn_of_the_first(calls("no_such_tool")))
    (group,) = await roller.groups(opened, None, 0)
    rows, decode = roller.rows(group), roller.renderer.decode
    for number, (rollout, row) in enumerate(zip(group, rows, strict=True)):
        sampled = [token for who, tokens in roller.written if who == number for token in tokens]
        assert [token for token, on in zip(row.tokens, row.mask, strict=True) if on] == sampled
        assert [advantage != 0 for advantage in row.advantages] == row.mask
        transcript = roller.renderer.prompt(rollout.episode.messages, tools_of(opened))
        assert transcript.startswith(decode(row.tokens))
        assert roller.renderer.encode(decode(row.tokens), opening=True) != row.tokens
        assert rollout.scored().total == pytest.approx(rewards.reward(rollout.episode.now))
    (staged,) = group[1].episode.now.staged
    assert staged not in [len(turn.before.messages) for turn in group[1].turns]
    assert [round(min(row.advantages) + max(row.advantages), 3) for row in rows] == [-1.414, 0.707, 0.707]


@pytest.mark.parametrize("is_read", [False, True])
async def test_prose_is_trained_on_only_where_it_was_read(tiny, opened, is_read):
    opened.reader = opened.reader if is_read else None
    roller = StandInRoller(tiny, second_turn_of_the_first(calls("no_such_tool").model_copy(update={"content": "Zq!"})))
    (group,) = await roller.groups(opened, None, 0)
    wrong, right, _ = (
        roller.renderer.decode([token for token, on in zip(row.tokens, row.mask, strict=True) if on])
        for row in roller.rows(group)
    )
    assert "no_such_tool" in wrong and "<tool_call>" in right
    assert ("Zq!" in wrong, group[1].episode.messages[-1].content in right) == (is_read, is_read)
    assert group[1].scored().solved and group[1].scored().total == pytest.approx(1)


CALL = '<tool_call>{"name": "find", "arguments": {"city": "Oslo"}}</tool_call>'


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"One moment, naïve 猫.{CALL}", f"{CALL}<|im_end|>"),
        (f"{CALL}Oslo", f"{CALL}<|im_end|>"),
        (f"First{CALL}and then{CALL}done", f"{CALL}{CALL}<|im_end|>"),
        (f"<think>Oslo</think>Oslo{CALL}", f"<think>Oslo</think>{CALL}<|im_end|>"),
        (f"{CALL}Oslo{CALL}", ""),  # it can't be told from an argument, so nothing is trained on
        ("Only prose.", ""),
        ('<tool_call>{"broken', ""),
    ],
)
def test_the_prose_around_calls_is_found_token_by_token(tiny, text, kept):
    renderer = StartingModel(GrpoSettings(model=tiny, out="unused")).renderer
    written = [*(token for character in text for token in renderer.encode(character)), *renderer.stop_tokens]

    def parse(tokens):
        return parser_for(renderer)(tokens, [], [])

    mask = outside_prose(written, read_reply(Prompt([]), parse(written), "stop", Usage()).message, renderer, parse)
    assert renderer.decode([token for token, on in zip(written, mask, strict=True) if on]) == kept


async def test_a_cut_off_turn_is_an_error_that_is_closed_and_ends_nothing(tiny, opened):
    roller = StandInRoller(
        tiny, second_turn_of_the_first(says("So").model_copy(update={"name": "cut"})), max_tokens=999
    )
    (group,) = await roller.groups(opened, None, 0)
    row, end = roller.rows(group)[0], group[0].turns[1].end
    assert ("reply", "agent") in [(fault.check, fault.blame) for fault in group[0].episode.now.faults]
    assert (row.tokens[end] in roller.renderer.stop_tokens, row.mask[end], len(group[0].turns) > 2) == (
        True,
        False,
        True,
    )


@pytest.mark.parametrize("limit", [1, 2])
async def test_an_episode_is_cut_short_after_its_failed_turns_and_still_counts_against_them(tiny, opened, limit):
    def slip(number, rollout):
        return calls("no_such_tool", at=len(rollout.turns)) if number == 0 and rollout.turns else None

    (group,) = await (roller := StandInRoller(tiny, slip, max_failed_turns=limit)).groups(opened, None, 0)
    assert len(group[0].turns) == 1 + limit
    assert [rollout.episode.succeeded for rollout in group] == [False, True, True]  # the staged mistake isn't theirs
    assert [max(row.advantages) > 0 for row in roller.rows(group)] == [False, True, True]


def test_a_fork_after_a_failure_needs_a_turn_to_follow_it():
    with pytest.raises(ValueError, match="nowhere to fork"):
        GrpoSettings(model="m", out="o", branch="after_failure", max_failed_turns=1)


async def test_a_spoiled_episode_is_left_out_and_the_equal_rest_dropped(tiny, opened):
    def slip(number, rollout):
        if number == 0 and rollout.turns:
            raise ContextOverflow("too long")

    (group,) = await (roller := StandInRoller(tiny, slip)).groups(opened, None, 0)
    assert [rollout.counts for rollout in group] == [False, True, True]
    assert roller.rows(group) == []


@pytest.mark.parametrize(("branch", "turn"), [("failure", 1), ("after_failure", 2)])
async def test_a_branch_starts_at_the_failed_turn_and_trains_only_on_its_own(tiny, opened, branch, turn):
    def slip(number, rollout):
        return calls("no_such_tool", by=number) if (number, len(rollout.turns)) in [(0, 1), (3, 0)] else None

    first, forked = await (roller := StandInRoller(tiny, slip, branch=branch)).groups(opened, None, 0)
    start = first[0].turns[turn].start
    for row in roller.rows(forked):
        assert row.tokens[:start] == first[0].tokens[:start]
        assert row.mask.index(True) == start
    assert [max(row.advantages) > 0 for row in roller.rows(forked)] == [False, True, True]
    assert forked[1].episode.succeeded == (branch == "failure")


def test_each_epoch_plays_every_task_once():
    settings = GrpoSettings(model="m", out="o", batch_size=2)
    played = [task for step in range(5) for task in tasks_at(step, [*"abcde"], settings)]
    assert sorted(played[:5]) == sorted(played[5:]) == [*"abcde"]
