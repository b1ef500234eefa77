"""What `deck`, `deck1` and `deck2` take, refuse and store."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from coachbox.configs import ConfigError, load_config
from coachbox.configs.changes import changes_on_resume
from coachbox.configs.loading.layers import Layer, assignment_layer
from coachbox.configs.loading.loader import checked_config, resolve_env
from coachbox.configs.schemas.envs.duel import Duel
from coachbox.envs.duel.cards.decks import BUILTIN_DECKS, MAX_DECKS, Deck, read_decks
from coachbox.envs.duel.cards.pool import BY_NAME, POOL
from coachbox.envs.duel.cards.ydk import DeckList, write_ydk

FORTY = tuple(card.passcode for card in POOL[-40:])[::-1]
RUN = "trainer: ppo\nenv_id: duel\ntotal_timesteps: 1000000\n"


def save(path, main=FORTY, extra=(), side=()):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(write_ydk(DeckList(main, extra, side)))
    return path


def duel(*assignments, **stored):
    base = Layer("run", Duel(**stored).to_dict())
    return resolve_env([base, *map(assignment_layer, assignments)])


def names(settings):
    return [[deck.name for deck in settings.decks_of(seat)] for seat in (0, 1)]


def refusal(*assignments):
    with pytest.raises(ConfigError) as caught:
        duel(*assignments)
    return str(caught.value)


def test_the_built_in_decks_are_legal_and_stored_by_name():
    assert [len(deck.passcodes) for deck in Duel().decks_of(0)] == [50, 50, 40]
    assert Duel(deck=BUILTIN_DECKS["yugi"].link).deck == ("yugi",)


def test_a_file_keeps_its_order_and_its_side_deck_is_ignored():
    path = save("mine.ydk", side=(12345,))
    mine = Deck("mine", FORTY)
    for given in (path, "mine.ydk", [path], mine, mine.link):
        assert Duel(deck=given).decks_of(1) == (mine,)


def test_a_list_may_be_written_with_commas_unless_a_file_is_so_named():
    save("a, b.ydk")
    link = Deck("c, d", FORTY).link
    assert names(duel(f"deck=yugi, kaiba,{link}"))[0] == ["yugi", "kaiba", "c, d"]
    assert names(duel("deck=a, b.ydk"))[0] == ["a, b"]


def test_a_folder_gives_its_visible_ydk_files_in_order():
    save("2024/b.YDK")
    save("2024/a.ydk")
    for other in ("._a.ydk", "notes.txt", "old/c.ydk"):
        save(f"2024/{other}", main=())
    assert names(duel("deck=2024")) == [["a", "b"]] * 2


def test_a_seat_may_name_a_deck_of_the_folder_even_one_named_like_a_built_in():
    save("decks/yugi.ydk")
    settings = Duel(deck="decks", deck1="yugi", deck2=BUILTIN_DECKS["yugi"])
    assert settings.decks_of(0) == (Deck("yugi", FORTY),)
    assert settings.decks_of(1) == (BUILTIN_DECKS["yugi"],)
    assert Duel(**settings.to_dict()) == settings


@pytest.mark.parametrize(
    ("passcode", "name"),
    [
        (89631140, "Blue-Eyes White Dragon"),
        (36996508, "Dark Magician"),
        (83764719, "Monster Reborn"),
        (80604092, "Ultimate Offering"),
    ],
)
def test_another_artwork_is_the_card_itself_and_counts_among_its_copies(passcode, name):
    own = BY_NAME[name].passcode
    rest = tuple(card.passcode for card in POOL[:41] if card.passcode != own)
    assert read_decks(Deck("a", (passcode, *rest)))[0].passcodes[0] == own
    with pytest.raises(ConfigError, match=f"4 copies of {name}"):
        read_decks(Deck("a", (passcode, passcode, own, own, *rest)))


@pytest.mark.parametrize(("size", "legal"), [(39, False), (40, True), (60, True), (61, False)])
def test_a_deck_has_forty_to_sixty_cards(size, legal):
    save("a.ydk", (FORTY * 2)[:size])
    if legal:
        assert len(duel("deck=a.ydk").decks_of(0)[0].passcodes) == size
    else:
        assert f"a.ydk: has {size} cards in its Main Deck" in refusal("deck=a.ydk")


def test_every_problem_of_every_deck_is_listed():
    save("decks/a.ydk", (*[89631139] * 4, 55144522, 55144522, 53129444), extra=(44508094,))
    save("decks/good.ydk")
    Path("decks/z.ydk").write_text("#main\nPot of Greed\n12580477\n")
    assert refusal("deck=decks,kaibo", "deck2=ydke://AQ!!!").splitlines() == [
        "--set: deck can't be used:",
        "kaibo: is not yugi, kaiba, old-school, a file or a folder. Did you mean kaiba?",
        "decks/a.ydk: has 7 cards in its Main Deck, which needs 40 to 60.",
        "decks/a.ydk: has 1 card in its Extra Deck, which duels here lack. Empty it.",
        "decks/a.ydk: has 4 copies of Blue-Eyes White Dragon, and 3 is the most.",
        "decks/a.ydk: 55144522 is not a supported card.",
        "decks/a.ydk: 53129444 is not a supported card. If it is Dark Hole, write 53129443.",
        "decks/z.ydk, line 2: should be one passcode, not 'Pot of Greed'.",
        "decks/z.ydk: 12580477 is not a supported card.",
        "`coachbox cards` lists the supported cards. Any others need env_id: YGOPro-v1 and its "
        "engine, which you build from https://github.com/sbl1996/ygo-agent.",
        "--set: deck2 can't be used: ydke://AQ!!!: its Main Deck is damaged. Copy the link again.",
    ]


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("[]", "No deck is given"),
        ("", "should be a deck's name"),
        ("''", "should be a deck's name"),
        ("{a: 1}", "should be a deck's name"),
        ("empty", "has no .ydk file"),
        ("big.ydk", "over the limit of 64,000 bytes"),
        ("big", "Did you mean big.ydk?"),
        ("~nobody-at-all/a.ydk", "a file or a folder"),
        pytest.param("x" * 5000, "a file or a folder", id="long"),
        pytest.param("yugi," * (MAX_DECKS + 1), "over the limit of 500", id="many"),
    ],
)
def test_what_is_no_deck_is_refused_with_the_reason(value, said):
    Path("empty").mkdir()
    Path("big.ydk").write_text("#" * 70_000)
    assert said in refusal(f"deck={value}")


@pytest.mark.parametrize("seed", range(5))
def test_stored_settings_come_back_exactly(seed):
    rng = random.Random(seed)
    for _ in range(20):
        name = "".join(rng.choices("ab ,!%/\n青\udcff", k=rng.randrange(80)))
        cards = rng.sample([card.passcode for card in POOL] * 3, rng.randint(40, 60))
        settings = Duel(deck=["kaiba", Deck(name, tuple(cards))], deck2="yugi")
        assert Duel(**json.loads(json.dumps(settings.to_dict()))) == settings
        assert list(settings.decks_of(0)[1].passcodes) == cards


def test_decks_beside_a_config_are_found_and_then_never_needed_again():
    save("project/decks/a.ydk")
    save("project/b.ydk")
    save("project/yugi/not-this.ydk")
    Path("project/run.yaml").write_text(RUN + "deck: [decks, yugi]\ndeck2: b.ydk,kaiba\n")
    config = load_config("project/run.yaml")
    shutil.rmtree("project")
    stored = checked_config(config.to_dict(), "run")
    assert names(stored.env) == [["a", "yugi"], ["b", "kaiba"]]
    assert changes_on_resume(config, stored) == {}


def test_an_edited_deck_is_refused_on_resume_by_name():
    Path("run.yaml").write_text(RUN + "deck: mine.ydk\n")
    save("mine.ydk")
    before = load_config("run.yaml")
    save("mine.ydk", FORTY[::-1])
    with pytest.raises(ConfigError, match=r"deck is .*mine \(version") as caught:
        changes_on_resume(before, load_config("run.yaml"))
    assert "ydke" not in str(caught.value)


def test_setting_deck_replaces_the_seats_decks_of_a_run_or_file_but_not_of_other_flags():
    seats = {"deck1": "yugi", "deck2": "old-school"}
    assert names(duel("deck=kaiba", **seats)) == [["kaiba"], ["kaiba"]]
    assert names(duel("deck2=kaiba", **seats)) == [["yugi"], ["kaiba"]]
    assert names(duel("deck1=old-school", "deck=kaiba", **seats)) == [["old-school"], ["kaiba"]]
    Path("run.yaml").write_text(RUN + "deck1: yugi\n")
    assert names(load_config("run.yaml", ["deck=kaiba"]).env) == [["kaiba"], ["kaiba"]]


def test_a_reset_does_not_read_the_decks_again():
    settings = Duel(deck=Deck("mine", FORTY))
    assert settings.decks_of(0) is settings.decks_of(1)


@pytest.mark.slow
def test_checking_decks_loads_no_engine_and_deck_has_its_alias():
    code = (
        "import sys; from coachbox.configs import load_config\n"
        "load_config('duel-selfplay', ['deck=yugi,kaiba'])\n"
        "from coachbox.configs.duel.decks import Deck\n"
        "assert Deck is sys.modules['coachbox.envs.duel.cards.decks'].Deck\n"
        "assert not {'numpy', 'coachbox.envs.duel.rules'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
