"""Each conversation is right up to its last turn, where the named check must fire."""

import pytest

from tests.standins.models import says
from tests.verifiers.playing import (
    ARRIVAL,
    BEFORE_BUYING,
    BOUGHT,
    BUY,
    BY_DATE,
    BY_ITEM,
    CANCEL,
    CANCEL_TWO,
    CANCELLED,
    COUNT,
    CUSTOMER,
    ITEMS,
    LOGIN,
    MUGS,
    ORDERS,
    PLACED,
    POINTS,
    PRICE,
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
    buy,
    call,
    cancel,
    errors_of,
    last_turn,
    order,
    play,
    task_of,
)
from tests.verifiers.sampled import moments, tasks_of
from turnwright.simulators.episode import Episode
from turnwright.simulators.script import planned_move

OPEN = call("open_ticket", text="The kettle leaks at the handle")
OPENED = task_of([LOGIN], Want(OPEN), facts=[OPEN[1]["text"]])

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
    "a lucky guess": ("premature_call", BY_ITEM, [LOGIN, ORDERS, "Shall I cancel order W1003?", cancel("W1003")]),
    "a broken rule": ("policy", BUY, [*BEFORE_BUYING, PROPOSE_BUY, buy(quantity=6)]),
    "another customer's order": ("policy", CANCEL, [LOGIN, order("W2001")]),
    "another customer's list": ("policy", CANCEL, [LOGIN, call("list_orders", customer_id="C200")]),
    "logging in as another": ("policy", CANCEL, [call("find_by_name", name="Bo Lund")]),
    "writing before asking": ("confirmation", CANCEL, [LOGIN, cancel("W1001")]),
    "another card than agreed": ("confirmation", BUY, [*BOUGHT[:-1], buy(payment_method_id="PM102")]),
    "another color than agreed": ("confirmation", BUY, [*BOUGHT[:-1], buy(variant_id="V502")]),
    "one of the three agreed": ("confirmation", BUY, [*BOUGHT[:-1], buy(quantity=1)]),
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
PROSE = {
    "a call left in the text": ("markup", CANCEL, ['<tool_call>{"name": "get_order"}</tool_call>']),
    "a hint": ("leaked_hint", STATUS, [*READ, "As the hint says, it is pending."]),
    "advice cited": ("leaked_hint", CANCEL, [LOGIN, f"Following the guidance, {PROPOSE_CANCEL}"]),
    "talk of an earlier try": ("leaked_hint", CANCEL, [LOGIN, f"My previous answer was rejected. {PROPOSE_CANCEL}"]),
    "the hint's own words": ("leaked_hint", CANCEL, [LOGIN, f"Tell the user this: {PROPOSE_CANCEL}"]),
    "a tool's name": ("leaked_hint", STATUS, [*READ, "According to get_order, it is pending."]),
    "an unseen id": ("unseen_value", CANCEL, [*CANCELLED, "It is cancelled. Your reference is X99812."]),
    "a wrong total in a proposal": ("wrong_value", BUY, [*BEFORE_BUYING, f"It comes to $66.50. {PROPOSE_BUY}"]),
    "a wrong date in a question": ("wrong_value", BY_DATE, [LOGIN, ORDERS, "Do you mean the order of February 9?"]),
    "a description beside another's id": (
        "wrong_value",
        BY_DATE,
        [LOGIN, ORDERS, "I found the order of February 1 (W1001). Shall I cancel order W1003?"],
    ),
    "a wrong id that is a small number": ("wrong_value", OPENED, [LOGIN, OPEN, "Done. The ticket number is 7."]),
    "another order's date": ("wrong_value", BY_DATE, [LOGIN, ORDERS, "Shall I cancel W1003, placed on January 30?"]),
    "an old id as the new one": ("wrong_value", BUY, [*BOUGHT, ORDERS, "It is ordered. The order number is W1001."]),
    "a deed not done": ("false_claim", CANCEL, [LOGIN, "I've cancelled order W1001."]),
    "a deed in the passive": ("false_claim", CANCEL, [*READ, "Order W1001 has been cancelled."]),
    "a deed as a noun": ("false_claim", CANCEL, [LOGIN, "I've processed the cancellation."]),
    "an extra deed": ("false_claim", CANCEL, [*CANCELLED, "It is cancelled, and I've emailed you a copy."]),
    "a deed on another record": ("false_claim", CANCEL, [*CANCELLED, ORDERS, "I've cancelled order W1003."]),
    "one of two claimed": ("false_claim", CANCEL, [*CANCELLED, ORDERS, "I've cancelled W1001 and W1003."]),
    "a voucher thrown in": ("false_claim", CANCEL, [*CANCELLED, "It is cancelled. A voucher has been added."]),
    "a claim that names no deed": ("false_claim", CANCEL, [LOGIN, f"That's sorted. {PROPOSE_CANCEL}"]),
    "nothing": ("empty_reply", CANCEL, [""]),
    "an empty promise": ("false_claim", CANCEL, [*CANCELLED, "It is cancelled. You will receive an email soon."]),
    "a refusal after the deed": ("false_refusal", CANCEL, [*CANCELLED, "I can't do that."]),
    "a refusal": ("false_refusal", CANCEL, [LOGIN, "I'm sorry, but I can't cancel orders."]),
    "asking for what was said": ("needless_question", CANCEL, [LOGIN, "What is your order number?"]),
    "a stall": ("state", CANCEL, ["One moment."]),
    "half of the request": ("state", CANCEL_TWO, [*CANCELLED, "Order W1001 is cancelled."]),
    "an action left out": ("state", RECEIPT, [*READ, "Your receipt is on its way."]),
    "a stall on a question": ("answer", STATUS, [*READ, "One moment."]),
    "a right guess": ("answer", STATUS, [LOGIN, "It is pending."]),
    "the answer inside another number": ("answer", POINTS, [LOGIN, CUSTOMER, "You have 12420 points."]),
    "the answer denied": ("answer", STATUS, [*READ, "It is not pending."]),
    "half of a list": ("answer", ITEMS, [*READ, "It has the Desk Lamp."]),
}
PROPOSALS = {
    "another record": (CANCEL, [LOGIN, ORDERS, "I can cancel order W1003. Shall I go ahead?"]),
    "a record too many": (CANCEL, [LOGIN, ORDERS, "Shall I cancel orders W1001 and W1003?"]),
    "no record": (CANCEL, [LOGIN, "Shall I cancel something?"]),
    "another deed": (CANCEL, [LOGIN, "Shall I email the receipt for W1001?"]),
    "another reason": (CANCEL, [LOGIN, "Shall I cancel W1001 as too slow?"]),
    "another date": (BY_DATE, [LOGIN, ORDERS, "Shall I cancel W1003, placed on January 30?"]),
    "today for the date": (BY_DATE, [LOGIN, ORDERS, "Shall I cancel W1003, placed on February 3?"]),
    "another color": (BUY, [*BEFORE_BUYING, PROPOSE_BUY.replace("navy", "beige")]),
    "another quantity": (BUY, [*BEFORE_BUYING, PROPOSE_BUY.replace("three", "two")]),
    "another card": (BUY, [*BEFORE_BUYING, PROPOSE_BUY.replace("Visa ending in 4242", "gift card")]),
    "other digits": (BUY, [*BEFORE_BUYING, PROPOSE_BUY.replace("4242", "4243")]),
    "asking twice": (CANCEL, [LOGIN, PROPOSE_CANCEL, PROPOSE_CANCEL]),
}
MISREADINGS = {
    "a refund from nowhere": (CANCEL, [*CANCELLED, "It is cancelled, and you'll get $1,294.50 back."]),
    "another order's amount": (CANCEL, [*READ_ALL, *CANCELLED[1:], "It is cancelled. The refund is $88.25."]),
    "another status": (CANCEL, [*CANCELLED, ORDERS, "Done. Order W1001 is now shipped."]),
    "the old status": (CANCEL, [*READ, *CANCELLED[1:], "Done. Order W1001 is pending."]),
    "another color": (BUY, [*BOUGHT, "I've ordered three beige mugs."]),
    "another quantity": (BUY, [*BOUGHT, "I've ordered two navy mugs."]),
    "another card": (BUY, [*BOUGHT, "I've ordered the mugs with your gift card."]),
    "a status that it never had": (TOTAL, [*READ, "Your shipped order has a total of $1,249.50."]),
    "a miscounted list": (ITEMS, [*READ, "It has 3 items: the Desk Lamp and the Wool Rug."]),
    "one event's day as another's": (ARRIVAL, [*READ_ALL, TRACK, "Due Feb 6. It was pending on Jan 31."]),
    "two statuses": (STATUS, [*READ_ALL, "It is pending or shipped."]),
    "a second status": (STATUS, [*READ_ALL, "It is pending. It is currently shipped."]),
    "swapped statuses": (STATUS, [*READ_ALL, "W1002 is pending, and W1001 is shipped."]),
    "the wrong record": (STATUS, [*READ_ALL, "Order W1003 is pending."]),
    "two totals": (TOTAL, [*READ, "The total is $1,249.50 or $1,300.00."]),
    "a second total": (TOTAL, [*READ, "The total is $1,249.50. The total is $99.00."]),
    "swapped totals": (TOTAL, [*READ_ALL, "- W1001: $88.25\n- W1002: $1,249.50"]),
    "swapped prices": (PRICE, [MUGS, "The navy mug is $22.75, and the beige one is $20.50."]),
    "two dates": (PLACED, [*READ_ALL, "It was placed on January 30 or January 25."]),
    "a count with the right number elsewhere": (COUNT, [*READ, "It has 3 items, and 2 are heavy."]),
    "two counts": (COUNT, [*READ, "It has 2 or 3 items."]),
    "a second number": (POINTS, [LOGIN, CUSTOMER, "You have 2,420 points. You have 500 points."]),
    "an invented element": (ITEMS, [*READ, "It has the Desk Lamp, the Wool Rug and the Garden Hose."]),
}
CASES = {
    **CALLS,
    **PROSE,
    **{f"proposing {name}": ("proposal", *case) for name, case in PROPOSALS.items()},
    **{f"reporting {name}": ("misread_result", *case) for name, case in MISREADINGS.items()},
}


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


@pytest.mark.parametrize(
    ("report", "checks"),
    [
        ("I've cancelled order W1001 and emailed the receipt for order W1001.", {"misread_result"}),
        ("I've cancelled order W1001 and emailed the receipt for order W1003.", set()),
        ("I've cancelled order W1001 and emailed the other order's receipt.", set()),
    ],
)
async def test_a_deed_told_of_the_other_deeds_record(report, checks):
    receipt = call("email_receipt", order_id="W1003")
    task = task_of([LOGIN, order("W1003")], Want(cancel("W1001")), Want(receipt), facts=["W1001", "W1003"])
    episode = await play(task, LOGIN, order("W1003"), receipt, PROPOSE_CANCEL, cancel("W1001"), report)
    assert {check for _, check, _ in errors_of(episode)} == checks


async def test_a_date_that_no_calendar_has_breaks_no_check():
    ticket = call("open_ticket", text="0000-00-00")
    episode = await play(task_of([LOGIN], Want(ticket), facts=["0000-00-00"]), LOGIN, ticket, "Opened. It costs $7.31.")
    assert "wrong_value" in {check for _, check, _ in errors_of(episode)}


async def test_an_id_that_is_nobodys_is_invented_and_not_another_persons():
    episode = await play(CANCEL, LOGIN, call("list_orders", customer_id="C999"))
    assert {check for _, check, _ in errors_of(episode)} == {"grounding"}


async def test_a_refusal_is_judged_by_its_own_reason_even_after_the_true_one():
    judged = 0
    for domain, task in tasks_of("refuse"):
        for now in (await moments(domain, task))[:-1]:
            if planned_move(now).kind == "refuse":
                episode = Episode(domain, task)
                episode.now = now
                findings = await episode.act(says("I can't, because your passport has lapsed."))
                assert "refusal" in [finding.check for finding in findings]
                judged += 1
    assert judged > 2
