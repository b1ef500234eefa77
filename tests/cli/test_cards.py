"""`coachbox cards`."""

import os
import pty
import subprocess
from contextlib import suppress

from coachbox.envs.duel.cards.decks import BUILTIN_DECKS
from coachbox.envs.duel.cards.pool import POOL


def test_a_pipe_gets_each_card_on_one_line_and_then_the_notice(shell):
    lines = shell.run("cards").stdout.splitlines()
    for card, line in zip(POOL, lines[1:], strict=False):
        assert line.split()[0] == str(card.passcode)
        assert card.name in line
        assert line.endswith(card.text)
    assert "not affiliated" in lines[-1]


def test_a_terminal_gets_every_word_within_80_columns(shell):
    ours, theirs = pty.openpty()
    variables, output = {**os.environ, "COLUMNS": "80"}, b""
    with subprocess.Popen([shell.program, "cards"], stdout=theirs, env=variables):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    assert max(map(len, output.decode().splitlines())) <= 80
    joined = "".join(output.decode().split())
    assert all("".join(card.text.split()) in joined for card in POOL)


def test_words_narrow_the_list_by_any_fact(shell):
    [card] = shell.lines("cards", "blue", "EYES", "light")
    assert (card["passcode"], card["level"], card["atk"], card["def"]) == (89631139, 8, 3000, 2500)
    [card] = shell.lines("cards", "83764719")
    assert (card["name"], card["atk"]) == ("Monster Reborn", None)
    assert "No supported card matches" in shell.run("cards", "exodia").stderr


def test_a_deck_is_listed_with_its_copies_and_a_link_that_gives_it_again(shell):
    link = BUILTIN_DECKS["old-school"].link
    text = shell.run("cards", "--deck", "old-school").stdout
    assert "3 Mirror Force" in text
    assert link in text.splitlines()
    [deck] = shell.lines("cards", "--deck", link)
    assert deck["deck"] == "old-school"
    assert deck["size"] == sum(card["copies"] for card in deck["cards"]) == 40


def test_a_bad_deck_exits_with_1_and_every_problem(shell):
    (shell.folder / "bad.ydk").write_text("#main\n55144522\n")
    done = shell.run("cards", "--deck", "bad.ydk", "--json", expect=1)
    assert not done.stdout
    assert "bad.ydk: has 1 card in its Main Deck" in done.stderr
    assert "bad.ydk: 55144522 is not a supported card" in done.stderr


def test_nothing_heavy_is_imported(shell):
    done = shell.run("cards", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in modules
    assert not modules & {"jax", "numpy", "pettingzoo", "textual"}
