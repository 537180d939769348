from turnwright.verifiers.english.text import read
from turnwright.verifiers.prose.statuses import says_it_is


def test_the_agents_own_deed_is_not_a_status():
    assert says_it_is(read("The order is now placed."), "placed")
    assert not says_it_is(read("I've now placed an order for the pet."), "placed")
