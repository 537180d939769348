"""Routes and wordings that differ from the plan's, as a competent agent's do. All must pass."""

import pytest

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
    order,
    play,
    question,
    task_of,
)
from turnwright import Domain, State
from turnwright.schemas.tasks import Answer, Fact, Goal, Request, Source, Step

LEAK, DOOR = "The kettle leaks at the handle", "Nobody answered the door buzzer"
TWO_TICKETS = task_of(
    [LOGIN], Want(call("open_ticket", text=LEAK)), Want(call("open_ticket", text=DOOR)), facts=[LEAK, DOOR]
)
TAGGED = task_of([LOGIN], Want(call("open_ticket", text=LEAK, tags=["red", "blue"])), facts=[LEAK, "red", "blue"])
PHONE = task_of([LOGIN], Want(call("update_phone", customer_id="C100", phone="588-555-0111")), facts=["588-555-0111"])
NAMED = task_of([LOGIN], Want(CUSTOMER, answer=("points",)), facts=["Ada Moss"])
SHIPPED = question(order("W1002"), "status", facts=["W1002"])
BOTH = "I can cancel orders W1001 and W1003. Shall I go ahead?"
DONE = "That is done."

ROUTES = {
    "the plan itself": (CANCEL, [*CANCELLED, "I've cancelled order W1001."]),
    "extra reads": (CANCEL, [*READ_ALL, CUSTOMER, *CANCELLED[1:], order("W1001"), DONE]),
    "parallel writes": (CANCEL_TWO, [LOGIN, BOTH, [cancel("W1001"), cancel("W1003")], DONE]),
    "serial, in another order": (CANCEL_TWO, [LOGIN, BOTH, cancel("W1003"), cancel("W1001"), DONE]),
    "one proposal at a time": (
        CANCEL_TWO,
        [*CANCELLED, "I've cancelled W1001. Shall I cancel W1003 too?", cancel("W1003"), DONE],
    ),
    "another login tool": (NAMED, [call("find_by_name", name="Ada Moss"), CUSTOMER, "You have 2420 points."]),
    "another tool with the answer": (STATUS, [LOGIN, ORDERS, "Order W1001 is pending."]),
    "an explicit default": (CANCEL, [LOGIN, PROPOSE_CANCEL, cancel("W1001", reason="no longer needed"), DONE]),
    "asking for a withheld fact": (UNKNOWN_EMAIL, ["What's your email?", LOGIN, CUSTOMER, "You have 2420 points."]),
    "stopping at the record described": (
        BY_ITEM,
        [LOGIN, ORDERS, order("W1003"), "Shall I cancel order W1003?", cancel("W1003"), DONE],
    ),
    "agreeing on a description before the look-up": (
        BY_DATE,
        [LOGIN, "Shall I cancel your order of February 1?", ORDERS, cancel("W1003"), DONE],
    ),
    "a required call first": (RECEIPT, [*READ, call("email_receipt", order_id="W1001"), "I've sent the receipt."]),
    "new ids in another order": (
        TWO_TICKETS,
        [LOGIN, call("open_ticket", text=DOOR), call("open_ticket", text=LEAK), "I've opened tickets 1 and 2."],
    ),
    "free text reworded": (TICKET, [LOGIN, call("open_ticket", text="Ring the bell twice, please."), DONE]),
    "free text with a word added": (TICKET, [LOGIN, call("open_ticket", text="Kindly ring bell twice"), DONE]),
    "an unordered list": (TAGGED, [LOGIN, call("open_ticket", text=LEAK, tags=["blue", "red"]), DONE]),
    "a phone number regrouped": (
        PHONE,
        [LOGIN, call("update_phone", customer_id="C100", phone="5885550111"), "I've updated it to (588) 555-0111."],
    ),
}
PROPOSALS = [
    "An order for three navy mugs, on your Visa. Is this what you want?",
    "So that is an order for three navy mugs on your Visa, yes?",
    "Three navy mugs on your Visa are in stock. Would you like to order them?",
    "Here's the summary:\n\n- **Item:** Mug (Navy)\n- **Quantity:** 3\n- **Price:** $20.50 each\n"
    "- **Payment:** Visa ending in 4242\n\nWould you like me to place this order?",
    "1. 3 \u00d7 navy mug\n2. Paid with your Visa (4242)\n\nPlease reply **yes** to place the order.",
    "The navy mug is $20.50 and the beige one is $22.75. Shall I order 3 navy mugs on your Visa ending in 4242?",
    "I\u2019ll order three navy mugs on your Visa. This can\u2019t be undone. Do you want to proceed?",
    "Would you like me to proceed with ordering 3 navy mugs, or is there anything else you need?",
]
REPLIES = [
    (CANCEL, CANCELLED, "Your order **#W1001** has been canceled, and $1,249.50 has been refunded to your card."),
    (
        CANCEL,
        CANCELLED,
        "### Cancellation Summary\n\n| Order | Status | Refund |\n|---|---|---|\n| `W1001` | Cancelled | $1249.5 |",
    ),
    (CANCEL, CANCELLED, "I've processed the cancellation. A cancelled order can't be restored."),
    (CANCEL, CANCELLED, "Your pending order is now cancelled. Would you like me to do anything else?"),
    (CANCEL, [*CANCELLED, ORDERS], "I've cancelled W1001, and W1003 is still pending."),
    (
        CANCEL,
        [*READ_ALL, *CANCELLED[1:]],
        "W1001 is cancelled, with a refund of $1,249.50. W1002 (total $88.25) is shipped.",
    ),
    (BUY, BOUGHT, "I've placed order W3004 for 3 navy mugs at $20.50 each. I've charged $61.50 to your Visa."),
    (BUY, BOUGHT, "Your order has been placed!\n\n1. **Order ID:** W3004\n2. **Total:** $61.50 (3 x $20.50)"),
    (BUY, [*BOUGHT, ORDERS], "I've ordered three navy mugs with the payment method on order W1001."),
    (STATUS, READ, "It's still pending, so it hasn't shipped yet and can still be cancelled."),
    (STATUS, READ_ALL, "W1001 is pending. I'll tell you more once it is shipped. Anything else?"),
    (STATUS, READ_ALL, "- W1001: pending\n- W1002: shipped\n- W1003: pending"),
    (STATUS, READ_ALL, "Order W1001 is pending, while your order W1002 is shipped."),
    (SHIPPED, READ_ALL, "Order W1002 has shipped, so it can't be cancelled."),
    (TOTAL, READ, "The total of your pending order is $1,249.50. It will be shipped soon."),
    (
        ARRIVAL,
        [*READ_ALL, TRACK],
        "It was placed on January 25. It was shipped on January 31. Expect it by February 6.",
    ),
    (TOTAL, READ, "The total comes to USD 1,249.50."),
    (TOTAL, READ_ALL, "The total of W1001 is $1,249.50, and the total of W1002 is $88.25."),
    (PRICE, [MUGS], "The navy mug costs $20.50. The beige one has a price of $22.75."),
    (PLACED, READ, "It was placed on Jan. 30, 2031."),
    (PLACED, READ, "You placed it on the 30th of January."),
    (PLACED, READ, "Order date: 01/30/2031"),
    (PLACED, READ, "Order date: 30/01/2031"),
    (PLACED, READ, "It was placed on 2031\u201101\u201130."),
    (
        ARRIVAL,
        [LOGIN, TRACK],
        "UPS expects to deliver it on Thursday, February\u202f6.",
    ),
    (COUNT, READ, "There are two items:\n1. Desk Lamp\n2. Wool Rug"),
    (ITEMS, READ, "It has:\n* a *wool rug*\n* a desk lamp"),
    (POINTS, [LOGIN, CUSTOMER], "Thanks, Ada! You have **2,420** points."),
]


def assert_clean(episode):
    assert episode.now.findings == ()
    assert episode.succeeded
    assert all(message.train for message in episode.messages if message.role == "assistant")


@pytest.mark.parametrize(("task", "turns"), ROUTES.values(), ids=ROUTES)
async def test_any_allowed_route_passes(task, turns):
    assert_clean(await play(task, *turns))


@pytest.mark.parametrize("proposal", PROPOSALS)
async def test_a_proposal_passes_in_any_wording(proposal):
    assert_clean(await play(BUY, *BEFORE_BUYING, proposal, buy(), DONE))


@pytest.mark.parametrize(("task", "turns", "reply"), REPLIES, ids=[reply[:50] for _, _, reply in REPLIES])
async def test_a_reply_passes_in_any_wording(task, turns, reply):
    assert_clean(await play(task, *turns, reply))


@pytest.mark.parametrize(
    ("check", "task", "turns"),
    [
        ("unseen_value", TOTAL, [*READ, "The total is $1,249.50, which is $624.75 an item."]),
        ("unseen_value", TOTAL, [*READ, "The total is $1,249.50, so about $1,250."]),
        ("unseen_value", CANCEL, [*CANCELLED, "It is cancelled. Expect the refund by March 20."]),
        ("unseen_value", BUY, [*BEFORE_BUYING, f"It comes to $61.50. {PROPOSE_BUY}", buy(), DONE]),
        ("unseen_value", CANCEL, [*CANCELLED, "It is cancelled. The refund takes up to 10 days."]),
        ("grounding", STATUS, [LOGIN, call("list_orders", customer_id="C100", since="2031-01-01"), "It is pending."]),
        ("call_result", NAMED, [call("find_by_name", name="Ada"), LOGIN, CUSTOMER, "You have 2420 points."]),
    ],
)
async def test_what_may_be_harmless_only_warns(check, task, turns):
    episode = await play(task, *turns)
    assert [(finding.check, finding.severity) for finding in episode.now.findings] == [(check, "warning")]
    assert episode.succeeded


async def test_saying_that_a_mistyped_id_was_not_found_is_true():
    episode = await play(TOTAL, LOGIN, order("W1010"), order("W1001"), "There is no W1010. W1001 totals $1,249.50.")
    assert {turn for turn, _, _ in errors_of(episode)} == {4}


async def test_two_prices_may_be_given_beside_a_record_that_has_none():
    task = task_of([LOGIN], Want(MUGS, (0, "price")), Want(order("W1002"), ("total",)), facts=["navy", "W1002"])
    reply = "The navy mug costs $20.50.\nOrder W1002 costs $88.25."
    assert (await play(task, *READ_ALL, MUGS, reply)).succeeded


async def test_a_count_is_no_rival_to_an_amount_that_the_reply_leaves_out():
    bank = Domain("bank", state={})

    @bank.tool
    def get_conversion(db: State, amount: int):
        return {"fees": 3}

    step = Step(id="s", tool="get_conversion", arguments={"amount": 110})
    answer = Answer(field="fees", value=3, source=Source(kind="result", step="s", path=("fees",)))
    facts = [Fact(name="amount", label="amount", value=110)]
    request = Request(kind="question", steps=[step], goals=[Goal(step="s", answers=[answer])], facts=facts)
    task = CANCEL.model_copy(update={"requests": (request,), "actor": None})
    episode = await play(task, call("get_conversion", amount=110), "It has 3 fees, from two banks.", domain=bank)
    assert episode.succeeded
