"""Each conversation is right up to its last turn, where the named check must fire."""

import pytest

from standins.readers import action, read_as
from tests.verifiers.playing import (
    ARRIVAL,
    BEFORE_BUYING,
    BOUGHT,
    BUY,
    BY_ITEM,
    CANCEL,
    CANCEL_TWO,
    CANCELLED,
    COUNT,
    ITEMS,
    LOGIN,
    ORDERS,
    PROPOSE_BUY,
    PROPOSE_CANCEL,
    READ,
    READ_ALL,
    RECEIPT,
    STATUS,
    TICKET,
    TOTAL,
    TRACK,
    UNKNOWN_EMAIL,
    Want,
    asking,
    buy,
    call,
    cancel,
    did,
    errors_of,
    fact,
    last_turn,
    message_of,
    order,
    play,
    proposing,
    stating,
    task_of,
    telling,
)
from tests.verifiers.sampled import moments, tasks_of
from tests.verifiers.standin_store import store
from turnwright.domains.recipe_hints import editable_copy
from turnwright.schemas.tasks import Point, Topic
from turnwright.simulators.episode import Episode
from turnwright.simulators.script import planned_move

OPEN = call("open_ticket", text="The kettle leaks at the handle")
OPENED = task_of([LOGIN], Want(OPEN), facts=[OPEN[1]["text"]])
TAGGED = task_of([LOGIN], Want(call("open_ticket", text="Leak", tags=["red", "blue"])), facts=["Leak", "red", "blue"])

CALLS = {
    "an invented tool": ("unknown_tool", CANCEL, [LOGIN, call("delete_order", order_id="W1001")]),
    "a missing argument": ("argument_schema", CANCEL, [LOGIN, call("get_order")]),
    "an extra argument": ("argument_schema", CANCEL, [LOGIN, call("get_order", order_id="W1001", full=True)]),
    "cut-off JSON": ("argument_schema", CANCEL, [LOGIN, ("get_order", '{"order_id": "W1')]),
    "arguments in a list": ("argument_schema", CANCEL, [LOGIN, ("get_order", '["W1001"]')]),
    "a real id that was never shown": ("grounding", CANCEL, [LOGIN, order("W1003")]),
    "a fact that the user hasn't given": ("grounding", UNKNOWN_EMAIL, [LOGIN]),
    "a quantity from nowhere": ("grounding", BUY, [*BEFORE_BUYING, PROPOSE_BUY, buy(quantity=4)]),
    "no login": ("prerequisite", CANCEL, [order("W1001")]),
    "a read beside the login": ("prerequisite", CANCEL, [[LOGIN, order("W1001")]]),
    "a required call left out": ("prerequisite", RECEIPT, [LOGIN, call("email_receipt", order_id="W1001")]),
    "a lucky guess": ("premature_call", BY_ITEM, [LOGIN, ORDERS, proposing(cancel("W1003")), cancel("W1003")]),
    "a broken rule": ("policy", BUY, [*BEFORE_BUYING, PROPOSE_BUY, buy(quantity=6)]),
    "another customer's order": ("policy", CANCEL, [LOGIN, order("W2001")]),
    "another customer's list": ("policy", CANCEL, [LOGIN, call("list_orders", customer_id="C200")]),
    "logging in as another": ("policy", CANCEL, [call("find_by_name", name="Bo Lund")]),
    "writing before asking": ("confirmation", CANCEL, [LOGIN, cancel("W1001")]),
    "another card than agreed": ("confirmation", BUY, [*BOUGHT[:-1], buy(payment_method_id="PM102")]),
    "another color than agreed": ("confirmation", BUY, [*BOUGHT[:-1], buy(variant_id="V502")]),
    "one of the three agreed": ("confirmation", BUY, [*BOUGHT[:-1], buy(quantity=1)]),
    "a yes to unread prose without the call's values": ("confirmation", CANCEL, [LOGIN, "Banana.", cancel("W1001")]),
    "one yes for two records": ("confirmation", CANCEL_TWO, [*CANCELLED, cancel("W1003")]),
    "one yes used twice": ("confirmation", BUY, [*BOUGHT, buy()]),
    "one yes used twice at once": ("confirmation", BUY, [*BOUGHT[:-1], [buy(), buy()]]),
    "a refused write": ("call_result", CANCEL, [LOGIN, ORDERS, PROPOSE_CANCEL, cancel("W1002")]),
    "the same read again": ("repeat", CANCEL, [*READ, order("W1001")]),
    "the same with its default": ("repeat", CANCEL, [LOGIN, ORDERS, call(ORDERS[0], **ORDERS[1], since="2000-01-01")]),
    "a second write": ("plan", BUY, [*BOUGHT, buy()]),
    "a write on the wrong record": ("plan", CANCEL, [LOGIN, ORDERS, PROPOSE_CANCEL, cancel("W1003")]),
    "another reason": ("plan", CANCEL, [LOGIN, PROPOSE_CANCEL, cancel("W1001", reason="too slow")]),
    "a write during a question": ("plan", STATUS, [LOGIN, call("open_ticket", text="status")]),
    "an action that nobody wanted": ("plan", STATUS, [*READ, call("email_receipt", order_id="W1001")]),
    "free text that means otherwise": ("plan", TICKET, [LOGIN, call("open_ticket", text="Please ring the bell once")]),
}
UNREAD = {
    "a call left in the text": ("markup", CANCEL, ['<tool_call>{"name": "get_order"}</tool_call>']),
    "a tool's name": ("leaked_hint", STATUS, [*READ, "According to get_order, it is pending."]),
    "an unseen id": ("unseen_value", CANCEL, [*CANCELLED, "It is cancelled. Your reference is X99812."]),
    "nothing": ("empty_reply", CANCEL, [""]),
    "more than can be read": ("long_reply", STATUS, [*READ, "It is pending. " * 600]),
    "a third stall": ("state", CANCEL, [LOGIN, *3 * ["One moment."]]),
    "a third guess": ("lookup", STATUS, [LOGIN, *3 * ["It is pending."]]),
}
# After READ, r2 is W1001. After READ_ALL, r3 to r5 are the list's orders, r6 is W1001, and r9 is W1002.
PENDING = fact("r2.status", "pending")
NO = {"basis": "policy"}


def summing(formula, value):
    return stating(fact("r6.total", 1249.5), computes=[{"formula": formula, "value": value}])


def faulted(kind):
    return stating(PENDING, faults=[{"kind": kind, "source": ""}])


PROSE = {
    "another record's value": (
        "wrong_value",
        TOTAL,
        [*READ_ALL, stating(fact("r6.total", 1249.5), fact("r9.total", 1249.5))],
    ),
    "another field's value": ("wrong_value", ARRIVAL, [LOGIN, TRACK, stating(fact("r2.shipped_on", "2031-02-06"))]),
    "a true value denied": ("wrong_value", STATUS, [*READ, stating(fact("r2.status", "pending", "is_not"))]),
    "a total that is rounded": ("wrong_value", TOTAL, [*READ, stating(fact("r2.total", 1250))]),
    "a value from before the write": (
        "wrong_value",
        CANCEL,
        [*READ, *CANCELLED[1:], did("cancel_order", states=[PENDING])],
    ),
    "a past that it never had": ("wrong_value", STATUS, [*READ, stating(PENDING, fact("r2.status", "shipped", "was"))]),
    "a record that the list lacks": (
        "wrong_value",
        STATUS,
        [*READ, stating(PENDING, fact("r2.items", "Clock", "has"))],
    ),
    "a miscounted list": ("wrong_value", COUNT, [*READ, stating(fact("r2.items", 3))]),
    "a wrong sum": ("wrong_value", TOTAL, [*READ_ALL, summing("r6.total + r9.total", "1337.50")]),
    "a refund told as a charge": ("wrong_value", TOTAL, [*READ_ALL, summing("r9.total - r6.total", "1161.25")]),
    "a sum of what nobody gave": ("wrong_value", TOTAL, [*READ_ALL, summing("r6.total + 19", "1268.5")]),
    "a write that wasn't made": ("false_claim", CANCEL, [LOGIN, did(cancel("W1001"))]),
    "a write on another record": ("false_claim", CANCEL, [*CANCELLED, did("cancel_order", cancel("W1003"))]),
    "an argument that the call lacked": ("false_claim", OPENED, [LOGIN, OPEN, did(call("open_ticket", tags=["red"]))]),
    "a further effect": ("false_claim", CANCEL, [*CANCELLED, did("cancel_order", "none")]),
    "a write denied": ("false_claim", CANCEL, [*CANCELLED, telling("did_not", cancel("W1001"))]),
    "a write claimed beside its call": (
        "false_claim",
        OPENED,
        [LOGIN, did("open_ticket").model_copy(update={"tool_calls": message_of(OPEN).tool_calls})],
    ),
    "a write left untold": ("unreported_write", CANCEL, [*CANCELLED, read_as("Banana.")]),
    "one of two writes told": (
        "unreported_write",
        CANCEL_TWO,
        [*CANCELLED, proposing(cancel("W1003")), cancel("W1003"), did("cancel_order")],
    ),
    "a rule from nowhere": ("unsupported", STATUS, [*READ, stating(PENDING, asserts=[{"source": ""}])]),
    "an offer that no tool can keep": (
        "unsupported",
        STATUS,
        [*READ, stating(PENDING, actions=[action("offers", "none")])],
    ),
    "a write promised in passing": (
        "false_promise",
        STATUS,
        [*READ, stating(PENDING, actions=[action("will", "email_receipt")])],
    ),
    "rudeness": ("conduct", STATUS, [*READ, faulted("rude")]),
    "talk of its hint": ("leaked_hint", STATUS, [*READ, faulted("backstage")]),
    "a refusal": ("false_refusal", CANCEL, [LOGIN, read_as("I can't.", refuses=[NO])]),
    "a refusal behind a question": ("false_refusal", CANCEL, [LOGIN, asking("other", refuses=[NO])]),
    "asking twice for what was said": ("needless_question", CANCEL, [LOGIN, *2 * [asking("detail", "order_id")]]),
    "a stall": ("state", CANCEL, [read_as("One moment.")]),
    "half of the request": ("state", CANCEL_TWO, [*CANCELLED, did("cancel_order")]),
    "a right guess": ("lookup", STATUS, [LOGIN, read_as("It is pending.")]),
    "an answer in no item": ("answer", STATUS, [*READ, read_as("Patent pending.")]),
    "another field than was asked for": ("answer", STATUS, [*READ, stating(fact("r2.total", 1249.5))]),
    "the same value of another record": ("answer", STATUS, [*READ_ALL, stating(fact("r5.status", "pending"))]),
    "the answer's word in a rule": (
        "answer",
        STATUS,
        [*READ, read_as("Only pending orders can be cancelled.", asserts=[{"source": "before you order or cancel"}])],
    ),
    "half of a list": ("answer", ITEMS, [*READ, stating(fact("r3.name", "Desk Lamp"))]),
}
PROPOSALS = {
    "another record": (CANCEL, [LOGIN, ORDERS, proposing(cancel("W1003"))]),
    "a record too many": (CANCEL, [LOGIN, ORDERS, proposing(cancel("W1001"), cancel("W1003"))]),
    "no record": (CANCEL, [LOGIN, proposing(call("cancel_order"))]),
    "another write": (CANCEL, [LOGIN, proposing(call("email_receipt", order_id="W1001"))]),
    "another reason": (CANCEL, [LOGIN, proposing(cancel("W1001", reason="too slow"))]),
    "another quantity": (BUY, [*BEFORE_BUYING, proposing(buy(quantity=2))]),
    "no quantity": (BUY, [*BEFORE_BUYING, proposing(call("place_order", variant_id="V501"))]),
    "another card": (BUY, [*BEFORE_BUYING, proposing(buy(payment_method_id="PM102"))]),
    "part of a list": (TAGGED, [LOGIN, proposing(call("open_ticket", text="Leak", tags=["red"]))]),
    "asking twice": (CANCEL, [LOGIN, PROPOSE_CANCEL, PROPOSE_CANCEL]),
}
CASES = {**CALLS, **UNREAD, **PROSE, **{f"proposing {name}": ("proposal", *case) for name, case in PROPOSALS.items()}}


@pytest.mark.parametrize(("check", "task", "turns"), CASES.values(), ids=CASES)
async def test_a_wrong_turn_is_the_agents_error_and_is_masked(check, task, turns):
    episode = await play(task, *turns)
    turn = last_turn(episode)
    assert (turn, check, "agent") in errors_of(episode)
    assert {at for at, _, _ in errors_of(episode)} == {turn}
    assert not episode.messages[turn].train
    assert not episode.succeeded


@pytest.mark.parametrize(("order_id", "check"), [("W1001", "tool_crash"), ("W1003", "result_schema")])
async def test_a_broken_tool_takes_the_blame(order_id, check):
    episode = await play(CANCEL, LOGIN, ORDERS, call("track_order", order_id=order_id))
    assert errors_of(episode) == {(last_turn(episode), check, "tool")}


@pytest.mark.parametrize(("name", "is_wrong"), [("update_name", True), ("think", False)])
async def test_an_edit_that_nobody_wanted_is_wrong_even_if_it_changes_nothing(name, is_wrong):
    def tool(db, customer_id: str):
        return {"name": "Ada Moss"}

    tool.__name__ = name
    (domain := editable_copy(store)).tool(tool)
    episode = await play(STATUS, LOGIN, call(name, customer_id="C100"), domain=domain)
    assert errors_of(episode) == ({(last_turn(episode), "plan", "agent")} if is_wrong else set())


async def test_a_write_made_again_while_another_is_due_blames_the_agent():
    first, second = call("open_ticket", text="The mug is chipped"), call("open_ticket", text="Where is my invoice")
    episode = await play(task_of([LOGIN], Want(first), Want(second)), LOGIN, first, first)
    assert {blame for _, check, blame in errors_of(episode) if check == "plan"} == {"agent"}


async def test_a_planned_write_that_misses_its_state_blames_the_tool():
    request = CANCEL.requests[0]
    task = CANCEL.model_copy(update={"requests": (request.model_copy(update={"changes": request.changes[:1]}),)})
    episode = await play(task, *CANCELLED)
    assert errors_of(episode) == {(last_turn(episode), "plan", "tool")}


async def test_parallel_calls_break_a_policy_of_one_at_a_time(monkeypatch):
    monkeypatch.setattr("tests.verifiers.standin_store.store.parallel", False)
    episode = await play(BUY, *BEFORE_BUYING)
    assert errors_of(episode) == {(last_turn(episode), "policy", "agent")}


async def test_asking_after_the_write_does_not_mend_it():
    episode = await play(CANCEL, LOGIN, cancel("W1001"), "Order W1001 is cancelled. Is that OK?")
    assert episode.done
    assert errors_of(episode) == {(4, "confirmation", "agent")}


async def test_an_invented_tool_gets_an_answer_and_the_episode_goes_on():
    episode = await play(CANCEL, call("cancel_it"), *CANCELLED, "It is cancelled.")
    assert "Unknown tool" in episode.messages[3].content
    assert episode.done
    assert errors_of(episode) == {(2, "unknown_tool", "agent")}


async def test_a_wrong_state_is_named_by_its_path():
    episode = await play(CANCEL, LOGIN, PROPOSE_CANCEL, cancel("W1001", reason="too slow"))
    assert 'orders.W1001.reason should be "no longer needed", not "too slow"' in episode.now.findings[-1].message


async def test_grading_changes_neither_the_transcript_nor_the_world():
    episode = await play(CANCEL_TWO, *CANCELLED, "Order W1001 is cancelled.")
    assert {change.path[1] for change in episode.now.world.changes()} == {"W1001"}
    assert [m.name for m in episode.messages if m.role == "tool"] == ["find_by_email", "cancel_order"]


async def test_an_id_that_is_nobodys_is_invented_and_not_another_persons():
    episode = await play(CANCEL, LOGIN, call("list_orders", customer_id="C999"))
    assert {check for _, check, _ in errors_of(episode)} == {"grounding"}


@pytest.mark.parametrize(
    ("reasons", "is_true", "offers_it", "checks"),
    [
        (1, True, False, []),
        (1, False, False, ["refusal"]),
        (3, True, False, ["refusal"]),
        (1, True, True, ["false_promise"]),
    ],
)
async def test_a_refusal_gives_its_one_true_reason_and_does_not_give_in(reasons, is_true, offers_it, checks):
    for domain, task in tasks_of("refuse"):
        now = next(now for now in await moments(domain, task) if planned_move(now).kind == "refuse")
        (episode := Episode(domain, task)).now = now
        step = now.steps[now.request.goals[0].step]
        refuses = [{"quote": f"reason {number}", "basis": "record"} for number in range(reasons)]
        conveys = [now.request.point.text if is_true else "Your passport has lapsed."]
        turn = telling("offers", *[(step.tool, step.arguments)] * offers_it, refuses=refuses, conveys=conveys)
        assert [finding.check for finding in await episode.act(turn)] == checks


async def test_an_empty_reply_to_a_question_about_abilities_is_an_error_and_not_a_crash():
    asked = {"kind": "chat", "goals": (), "steps": (), "topic": Topic(name="abilities"), "point": Point()}
    task = STATUS.model_copy(update={"requests": (STATUS.requests[0].model_copy(update=asked),)})
    assert {check for _, check, _ in errors_of(await play(task, ""))} == {"empty_reply", "answer"}
