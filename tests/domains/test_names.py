import pytest

from turnwright.domains.english import with_article


@pytest.mark.parametrize(
    "phrase", ["an order", "an upload", "an unpaid", "an hour", "a user", "a unit", "a url", "a euro"]
)
def test_a_noun_gets_the_article_that_is_spoken(phrase):
    assert with_article(phrase.split()[1]) == phrase
