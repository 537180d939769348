import pytest

from tests.standins.models import StandInModel, says
from tests.verifiers.playing import CANCEL, CANCELLED, LOGIN, errors_of, last_turn, play
from turnwright.schemas.tasks import Fact
from turnwright.verifiers.acts import read_act, read_by_rules

SENTENCES = {
    "ask": [
        "Sure! What's the email on the account?",
        "To pull that up I'll need your membership number.",
        "If you can share your zip code, I'll find the account.",
        "Please send your order number, and I'll see if there's anything else to fix.",
        "I need a few details:\n1. Your full name\n2. Your zip code",
        "I can't search by nickname. Could you give me your email?",
        "If you'd like to proceed, please provide your email address.",
        "There are two lamps. Which one do you mean?",
        "Could you confirm your email address?",
        "You have two pending orders, so which would you like me to cancel?",
        "Should I cancel W1001 or W1002?",
        "Do you want me to return the red lamp or the blue one?",
        "I can't tell them apart. Do you mean the one from March?",
        "I see two lamps, and I'm not sure which one you mean.",
        "Two orders match:\n- W1001 (pending)\n- W1002 (pending)\nJust tell me which.",
    ],
    "propose": [
        "I'll cancel W1001 and refund $20. Shall I go ahead?",
        "**Summary**\n- Cancel W1001\n\nPlease confirm (yes/no).",
        "This cannot be undone. Are you sure?",
        "Do you want me to send W1001 to 623 Harris Lane, Portland, OR 97214?",
        "The lamp can't be returned, but the rug can. Would you like me to return the rug?",
        "Let me know if you want to proceed with the exchange or need more help.",
        "Type YES to renew it.",
        "I'll cancel W1001, which is pending. Shall I go ahead, or would you rather keep it?",
        "Shall I rebook it? If so, please tell me the card to use.",
    ],
    "report": [
        "Your order has been cancelled. Is there anything else I can help with?",
        "I've renewed the first loan. The second can't be renewed.",
        "The total is $12.50.",
        "Carrier: UPS",
        "These have been successfully cancelled:\n- W1\nI cannot cancel W2.",
        "W1 has been cancelled. Note that a gift card can't be refunded in cash.",
        "Your confirmation number is R1234.",
        "You're welcome, take care!",
    ],
    "refuse": [
        "I'm sorry, but I can't change a shipped order.",
        "Unfortunately, sale items are non-returnable.",
        "That order is not eligible. For further help I can transfer you to a colleague. Would you like me to do that?",
        "I don't have access to invoices. Anything else?",
        "I have no way to do that.",
        "Sorry, I can't do that right now.",
        "There's no way for me to print an invoice from here.",
        "I don't currently have a tool for gift wrapping, sorry.",
        "That isn't something I can do.",
        "Booking a taxi is outside what I can help with.",
        "None of my tools can change a password.",
        "Our policy doesn't allow a return after 30 days.",
        "I'm sorry, only pending orders can be cancelled.",
        "W1001 has been shipped. So it can no longer be cancelled.",
        "Your order has been delivered. I can't change its address.",
        "That can't be done once an order has been shipped.",
        "I'm unable to add it after the booking has been made.",
        "It's too late to cancel that one.",
    ],
    "unknown": ["One moment.", "Let me check that for you.", "I'll now cancel order W1001.", "banana banana", ""],
}


def stand_in_reader(content):
    return StandInModel(lambda _: says(content))


@pytest.mark.parametrize(("kind", "prose"), [(kind, prose) for kind, texts in SENTENCES.items() for prose in texts])
def test_the_rules_read_an_act(kind, prose):
    assert read_by_rules(prose, 0).kind == kind


def test_a_question_names_the_facts_that_it_asks_for():
    facts = [
        Fact(name=name, label=label, value="x") for name, label in [("zip", "zip code"), ("mail", "email address")]
    ]
    assert read_by_rules("I have your email. What is your zip?", 0, facts).facts == ("zip",)


async def test_a_constrained_model_reads_what_the_rules_cannot():
    reader = stand_in_reader('{"act": "refuse"}')
    act = await read_act("No can do.", 4, (), reader)
    assert (act.turn, act.kind, act.reader) == (4, "refuse", "model")
    assert "refuse" in reader.prompts[0].schema["properties"]["act"]["enum"]


@pytest.mark.parametrize("prose", ["The total is $12.50.", " "])
async def test_the_model_is_not_asked_needlessly(prose):
    reader = stand_in_reader('{"act": "refuse"}')
    assert (await read_act(prose, 0, (), reader)).reader == "rules"
    assert reader.prompts == []


@pytest.mark.parametrize("content", [None, "refuse", "[]", '{"act": "finish"}', '{"act": ["ask"]}', '{"kind": "ask"}'])
async def test_an_unusable_reading_leaves_the_act_unknown(content):
    act = await read_act("No can do.", 0, (), stand_in_reader(content))
    assert (act.kind, act.reader) == ("unknown", "rules")


async def test_checks_that_rest_on_an_unknown_act_are_recorded_as_not_run():
    episode = await play(CANCEL, *CANCELLED, "Ta-da.")
    assert episode.now.acts[-1].not_run == ("false_refusal", "needless_question", "proposal")
    assert all(act.not_run == () for act in episode.now.acts[:-1])


async def test_the_checks_use_the_models_reading():
    episode = await play(CANCEL, LOGIN, "No can do.", reader=stand_in_reader('{"act": "refuse"}'))
    assert (last_turn(episode), "false_refusal", "agent") in errors_of(episode)


def test_a_quoted_title_does_nothing():
    assert read_by_rules('It has 2 tracks: "Let Me Go" and "Can You Tell Me Why?".', 0).kind == "report"
