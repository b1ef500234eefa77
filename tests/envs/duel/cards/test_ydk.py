"""Reading and writing `.ydk` files and `ydke://` links."""

import random
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

import pytest

from coachbox.configs import ConfigError
from coachbox.configs.loading.decks import without_links
from coachbox.envs.duel.cards.ydk import (
    DeckList,
    DeckListError,
    parse_ydk,
    parse_ydke,
    write_ydk,
    write_ydke,
)

DECK = DeckList((89631139, 4206964, 89631139), (44508094,), (5318639,))
PLAIN = "#main\n89631139\n4206964\n89631139\n#extra\n44508094\n!side\n5318639\n"


def random_deck(rng):
    sizes = rng.randrange(70), rng.randrange(4), rng.randrange(4)
    return DeckList(*(tuple(rng.randrange(2**32) for _ in range(size)) for size in sizes))


@pytest.mark.parametrize(
    "content",
    [
        "#created by ...\n" + PLAIN,
        "#Created by YGO Omega\n#tags=\n" + PLAIN,
        PLAIN.replace("4206964", "# Side Effects?\n4206964"),
        PLAIN.replace("4206964", "04206964 --Trap Hole"),
        PLAIN.replace("4206964", "\t4206964 # Trap Hole\n\n! a note\n// another"),
        PLAIN.replace("#main\n", ""),
        PLAIN.replace("#extra", "# Extra Deck (1)").replace("!side", "#side"),
        PLAIN.upper().rstrip(),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-be"),
        ("#青眼白龙\n" + PLAIN).encode("gbk"),
        write_ydke(DECK) + "\n",
    ],
)
def test_every_editors_way_of_saving_gives_the_same_deck(content):
    assert parse_ydk(content) == DECK


@pytest.mark.parametrize("line", ["89631139 x3", "3 Blue-Eyes", "8.96E+07", "-1", "4294967296"])
def test_a_line_that_is_not_one_passcode_is_refused_with_its_number(line):
    with pytest.raises(DeckListError) as caught:
        parse_ydk(f"#main\n{line}\n4206964\n{line}", "a.ydk")
    places = [problem.split(":")[0] for problem in str(caught.value).splitlines()]
    assert places == ["a.ydk, line 2", "a.ydk, line 4"]
    assert caught.value.legible.main == (4206964,)


@pytest.mark.parametrize("content", [b"\x89PNG\0\0\0\r", "Some prose.\n" * 500])
def test_another_kind_of_file_is_refused_in_a_line_or_two(content):
    with pytest.raises(ConfigError, match=r"Export the deck as \.ydk") as caught:
        parse_ydk(content)
    assert len(str(caught.value).splitlines()) <= 2


def test_a_link_holds_little_endian_passcodes():
    link, deck = "ydke://AQAAAAABAAA=!AgAAAA==!!", DeckList((1, 256), (2,))
    assert (parse_ydke(link), write_ydke(deck)) == (deck, link)


@pytest.mark.parametrize(
    "link", ["ydke://AQAAAA==", "ydke://AQAA!!!", "ydke://é!!!", "AQAAAA==!!!"]
)
def test_a_damaged_link_is_refused(link):
    with pytest.raises(ConfigError, match="Copy"):
        parse_ydke(link)


@pytest.mark.parametrize("seed", range(5))
def test_any_deck_survives_both_forms_and_a_links_travels(seed):
    rng = random.Random(seed)
    for _ in range(50):
        deck = random_deck(rng)
        assert parse_ydk(write_ydk(deck)) == deck
        named = replace(deck, name="".join(rng.choices("a !,%41+/青", k=rng.randrange(9))))
        assert parse_ydke(write_ydke(named)) == named
        body = write_ydke(deck).removeprefix("ydke://")
        url_safe = body.replace("+", "-").replace("/", "_").replace("=", "")
        for form in (quote(body), url_safe, body[:-1], f"{body[:9]}\n{body[9:]}"):
            assert parse_ydke(f" YDKE://{form}\n") == deck


@pytest.mark.parametrize("seed", range(5))
def test_damage_gives_a_deck_or_a_config_error_and_nothing_else(seed):
    rng = random.Random(seed)
    for _ in range(300):
        data = bytearray(rng.choice([write_ydk, write_ydke])(random_deck(rng)).encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.randrange(3)] = rng.randbytes(rng.randrange(3))
        with suppress(ConfigError):
            write_ydke(parse_ydk(bytes(data)))


def test_a_message_names_a_link_and_tells_its_versions_apart():
    old, new = (without_links(write_ydke(DeckList((n,), name="my deck"))) for n in (1, 2))
    assert old != new
    assert old.startswith("my deck (version ")
