"""A person's duel, from the session to the keys."""

import asyncio
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from coachbox.configs.schemas.envs.duel import Duel
from coachbox.envs import create_host_env
from coachbox.envs.duel.cards.pool import BY_NAME, POOL
from coachbox.runlog.records.tabletop import Choice, Spot, TableLogEntry
from coachbox.trainers.play.card_game import CardGame
from coachbox.trainers.policies import PolicySource, load_policy
from coachbox.trainers.policies.players import Player
from coachbox.tui.cardgame.app import DuelApp
from coachbox.tui.cardgame.layout import TableLayout
from support.duel_tables import LA_JINN, Still, crowded, face
from support.screen import Screen

GREEDY = Player("greedy", load_policy("greedy"))
SIZES = [(80, 24), (120, 32), (100, 44), (200, 50)]


def duel(session, script, size=(80, 24)):
    app = DuelApp(session)

    async def run():
        async with app.run_test(size=size) as pilot:
            screen = Screen(pilot)
            await screen.press(*"++++")
            await screen.shows("YOUR MOVE")
            await script(screen)

    asyncio.run(run())
    assert app.stepper.finish()
    assert app.return_value is None


def session_of(config, rival=GREEDY, seed=0):
    env = create_host_env(config)
    return env, CardGame(env, config, rival, rival, seed, human=True)


def stacked(*top):
    """A deck of plain monsters, under these cards."""
    plain = [facts for facts in POOL if facts.kind == "normal monster" and facts.level < 5]
    plain = [facts for facts in plain if facts.name not in top]
    cards = [*map(BY_NAME.get, top), *(plain[:13] * 3)]
    path = Path(f"{top[0]}.ydk").resolve()
    path.write_text("\n".join(["#main", *(str(facts.passcode) for facts in cards)]))
    return str(path)


class Setter:
    """Sets what it can in its spell zones, and otherwise lets everything go by."""

    liked = ("set_spell_or_trap", "pass", "end_turn")

    def __init__(self, spec):
        pass

    def act(self, turns):
        kinds = [choice.kind for choice in turns[0].env.tabletop(None).choices]
        liked = (*self.liked, kinds[0])
        return np.array([[next(kinds.index(kind) for kind in liked if kind in kinds)]])


class Hider(Setter):
    liked = ("set_monster", *Setter.liked)


SETTER = Player("setter", PolicySource(None, Setter))


def choice_of(update, *kinds):
    choices = update.frames[-1].table.choices
    return next(choice for kind in kinds for choice in choices if choice.kind == kind)


def test_nothing_tells_whether_the_opponent_could_have_responded():
    def seen(their_card):
        config = Duel(deck1=stacked("Battle Ox"), deck2=stacked(their_card), shuffle=False)
        env, session = session_of(config, SETTER)
        updates, asked = [session.start()], []
        env.step = lambda actions, step=env.step: asked.append(env.seat()) or step(actions)
        while not updates[-1].result:
            kinds = ("summon", "direct_attack", "battle_phase", "end_turn")
            updates.append(session.choose(choice_of(updates[-1], *kinds)))
        return updates, sum(asked)

    (with_trap, often), (with_bluff, seldom) = seen("Just Desserts"), seen("Remove Trap")
    assert often > seldom + 10
    assert with_trap == with_bluff


def test_what_the_person_is_given_does_not_depend_on_hidden_cards():
    def seen(*their_cards):
        config = Duel(deck1=stacked("Battle Ox"), deck2=stacked(*their_cards), shuffle=False)
        _, session = session_of(config, Player("hider", PolicySource(None, Hider)))
        updates = [session.start()]
        while updates[-1].frames[-1].table.turn < 5:
            updates.append(session.choose(choice_of(updates[-1], "end_turn", "discard")))
        return updates

    one = seen("Man-Eater Bug", "Trap Hole", "Hane-Hane", "Summoned Skull", "Curse of Dragon")
    other = seen("Uraby", "Fissure", "Mystical Elf", "Blue-Eyes White Dragon", "Dark Magician")
    theirs = one[-1].frames[-1].table.halves[1]
    assert all((theirs.hand, theirs.monsters[1], theirs.spells[0]))
    assert one == other


def test_skipping_passes_idle_windows_but_stops_when_the_opponent_acts():
    def prompts(skipping):
        config = Duel(deck1=stacked("Just Desserts"), deck2=stacked("Battle Ox"), shuffle=False)
        _, session = session_of(config)
        update, asked = session.choose(choice_of(session.start(), "set_spell_or_trap")), []
        while (table := update.frames[-1].table).turn < 5:
            asked.append(table.prompt)
            choice = choice_of(update, "pass", "end_turn", "discard")
            update = session.choose(choice, skipping=skipping)
        return asked

    skipped, every = prompts(True), prompts(False)
    assert len(skipped) < len(every)
    for news in ("summon of", "attack", "Main Phase 1"):
        assert any(news in prompt for prompt in skipped), skipped


def test_a_choice_on_a_later_page_is_one_choice():
    _, session = session_of(Duel(max_options=4))
    choice = choice_of(session.start(), "end_turn")
    assert len(choice.actions) > 1
    assert session.choose(choice).frames[-1].table.turn > 1


@pytest.mark.slow
@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_a_whole_duel_by_keys_never_names_a_hidden_card(size):
    env, session = session_of(Duel(deck1="yugi", deck2="kaiba"))
    checked = set()

    def check(text):
        secret = env.tabletop(None).halves[1]
        known = env.tabletop(0).model_dump_json()
        for card in filter(None, (*secret.hand, *secret.monsters, *secret.spells)):
            # Nine letters, since the board shortens names.
            if card.name[:9] not in known:
                assert card.name[:9] not in text
                checked.add(card.name)

    async def script(screen):
        while "YOU LOST" not in screen.text:
            if len(env.tabletop(0).log) % 7 == 0:
                for key in ("tab", "up", "up", "up", "g", "escape", "l", "escape", "tab"):
                    await screen.press(key)
                    check(screen.text)
            await screen.press("end", "enter")
            await screen.until(lambda: check(screen.text) or screen.app._settled)
        await screen.shows("YOU LOST", "greedy won by", "0 won, 0 drawn, 1 lost")
        await screen.press("n")
        await screen.shows("you go second")

    duel(session, script, size)
    assert len(checked) > 2


@pytest.mark.slow
@pytest.mark.parametrize("size", SIZES)
def test_every_choice_and_the_longest_text_can_be_read(size):
    session = Still(crowded())

    async def script(screen):
        await screen.shows("8000", "3150", "M5", "S5", "Yami", "Turn 12", "Battle Phase", "deed 45")
        await screen.shows("ATK 3000/2500", "800/2200 DEF", "░", "»", "«")
        await screen.press("1", "2")
        await screen.shows("▸12", "way 11")
        await screen.press("tab", "left", "left", "left")
        await screen.shows("Ancient Gear Golem", "attacking", "damage.")
        await screen.press("tab", "enter")
        await screen.until(lambda: session.chosen and screen.app._settled)
        await screen.press("up")
        await screen.shows("▸15 End the turn")

    duel(session, script, size)
    assert session.chosen == [((11,), False)]


@pytest.mark.slow
def test_a_window_starts_on_pass_and_one_key_passes_or_skips():
    trap = Spot(seat=0, zone="spell", index=0)
    choices = (
        Choice(kind="activate", label="Activate it", spot=trap, actions=(0,)),
        Choice(kind="pass", label="Pass", actions=(1,)),
    )
    session = Still(crowded(choices=choices))

    async def script(screen):
        for count, key in enumerate(("enter", "p", "space", "s"), 1):
            await screen.press(key)
            await screen.until(lambda n=count: len(session.chosen) == n and screen.app._settled)
        await screen.press("up")
        await screen.shows("▸S1")

    duel(session, script)
    assert session.chosen == [((1,), False)] * 3 + [((1,), True)]


def test_the_key_of_a_choice_out_of_view_is_shown_and_the_log_starts_with_a_whole_entry():
    log = tuple(
        TableLogEntry(turn=1, seat=0, text=f"began {'x' * 20} {'y' * 20}") for _ in range(9)
    )
    session = Still(crowded(log=(*log, TableLogEntry(turn=1, seat=0, text="rested"))))

    async def script(screen):
        assert "e End" in screen.line("more")
        below = screen.text.split("─ Log")[1].splitlines()[1]
        assert "you began" in below
        await screen.press("e")
        await screen.until(lambda: session.chosen)

    duel(session, script)
    assert session.chosen == [((14,), False)]


def test_the_opponents_moves_can_be_hurried_and_take_no_choice():
    session = Still(crowded())
    update = session.start()
    [last] = update.frames
    earlier = [last._replace(table=crowded(turn=turn).unasked()) for turn in (10, 11)]
    session.choose = lambda choice, skipping: (
        session.chosen.append(choice) or replace(update, frames=[*earlier, last])
    )

    async def script(screen):
        await screen.press(*"-------", "enter")
        await screen.shows("THEIR MOVE", "Turn 10", "Hurry")
        await screen.press("enter", "e", "right")
        assert "Turn 11" in screen.text
        await screen.press("right")
        assert "YOUR MOVE" in screen.text

    duel(session, script)
    assert len(session.chosen) == 1


def test_graveyards_and_the_whole_log_open_and_take_no_choice():
    session = Still(crowded())

    async def script(screen):
        await screen.press("g", "down")
        await screen.shows("Mystical Elf", "banished: Fissure", BY_NAME["Monster Reborn"].text[:30])
        await screen.press("right")
        await screen.shows("ATK 2500")
        await screen.press("e", "enter", "l", "home")
        await screen.shows("did deed 0.")
        await screen.press("escape", "n")
        await screen.shows("Start the next duel?")
        await screen.press("n")
        await screen.hides("Start the next duel?")

    duel(session, script)
    assert not session.chosen


def test_tab_changes_player_on_the_graveyards():
    async def script(screen):
        await screen.press("g")
        await screen.hides("▸Summoned Skull")
        await screen.press("tab")
        await screen.shows("▸Summoned Skull")
        await screen.press("tab")
        await screen.hides("▸Summoned Skull")

    duel(Still(crowded()), script)


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_brackets_and_control_codes_are_only_text(size):
    odd = "[/b][red]\x1b[2J"
    table = crowded(prompt=odd, log=(TableLogEntry(turn=1, seat=1, text=odd),))
    card = face("Battle Ox").model_copy(update={"name": odd, "text": odd, "notes": (odd,)})
    mine = table.halves[0].model_copy(update={"monsters": (card,) * 5, "graveyard": (card,)})

    async def script(screen):
        for key in ("tab", "g", "escape", "l"):
            await screen.press(key)
            await screen.shows("[/b][red]")
            assert "\x1b" not in screen.text

    duel(
        Still(table.model_copy(update={"halves": (mine, table.halves[1])}), (odd, odd)),
        script,
        size,
    )


@pytest.mark.parametrize("hand", [0, 6, 20])
def test_the_table_keeps_within_any_room(hand):
    table = crowded()
    mine = table.halves[0].model_copy(update={"hand": (face(LA_JINN),) * hand})
    table = table.model_copy(update={"halves": (mine, table.halves[1])})
    for width in (20, 60, 72, 80, 140):
        for height in (5, 6, 7, 9, 11, 22, 27, 33, 48):
            layout = TableLayout(table, ("you", "greedy"), 0, (width, height), {})
            assert not any(layout.lines[height:])
            assert max(line.cell_length for line in layout.lines) <= width
            if width >= 80:
                assert all(region.right <= width for region in layout.regions.values())


def test_a_click_on_a_card_shows_it():
    async def script(screen):
        lines = screen.text.splitlines()
        row = lines.index(screen.line("Blue-Eyes"))
        await screen.click(offset=(lines[row].index("Blue-Eyes"), row))
        await screen.shows("─ Blue-Eyes White Dragon")

    duel(Still(crowded()), script)
