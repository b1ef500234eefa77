"""Help, the palette, full screen, themes and poor terminals, on the screens of a run."""

import pytest
from rich.cells import cell_len

from coachbox.runlog.steering import commands
from coachbox.tui.shell.filters import ascii_glyph
from coachbox.tui.shell.terminal import why_ascii


def segments(screen):
    return [segment for strip in screen.app.screen._compositor.render_strips() for segment in strip]


def test_help_lists_the_keys_of_the_page_in_view_and_a_key_only_closes_it(drive, coach):
    async def script(screen):
        await screen.shows("Push up hard.")
        await screen.press("?")
        await screen.shows("Write a critique", "[ Diff with an older", "Evaluate now", "q Quit")
        await screen.press("p")
        await screen.hides("Write a critique")
        assert coach.waiting == []
        await screen.press("tab", "?")
        await screen.shows("Evaluate now")
        assert "Write a critique" not in screen.text

    drive(coach.run, script, size=(120, 30))


def test_help_fits_a_small_terminal_whole(drive, breeder):
    async def script(screen):
        breeder.ask("one")
        await screen.shows("Query one")
        await screen.press("?")
        await screen.shows("5 Stars, and 5 is best", "Light or dark theme", "q Quit")
        assert "…" not in screen.text

    drive(breeder.run, script)


def test_a_read_only_viewer_is_offered_nothing_that_changes_the_run(drive, coach):
    async def script(screen):
        await screen.shows("Push up hard.")
        await screen.press("?")
        await screen.shows("An older version")
        assert not [word for word in ("Pause", "Stop", "Evaluate", "Freeze") if word in screen.text]

    drive(coach.run, script, readonly=True)


def test_the_palette_finds_a_command_by_its_words_and_carries_it_out(drive, coach):
    async def script(screen):
        await screen.shows("Push up hard.")
        await screen.press("ctrl+p", *"checkp")
        await screen.shows("checkp ", "Save a checkpoint")
        await screen.hides("newer")
        await screen.press("enter")
        await screen.until(lambda: coach.waiting == ["save"])

    drive(coach.run, script)


def test_each_pane_in_turn_takes_the_screen_and_escape_gives_it_back(drive, coach):
    async def script(screen):
        await screen.shows("Agents", "History", "Push up hard.")
        await screen.press("z")
        await screen.hides("History", "Push up hard.")
        await screen.shows("Agents", "bob", "q Quit")
        await screen.press("z")
        await screen.shows("History")
        await screen.hides("Agents")
        await screen.press("escape")
        await screen.shows("Agents", "History", "Push up hard.")

    drive(coach.run, script)


@pytest.mark.slow
def test_an_item_hidden_by_another_pane_cannot_be_rated(drive, breeder):
    async def script(screen):
        breeder.ask("one")
        await screen.shows("Reply one")
        page = screen.app.screen.focused
        await screen.until(lambda: page._view_timer.seen)
        await screen.press("z", "z", "z")
        await screen.hides("Reply one", "Query one")
        await screen.until(lambda: not page._view_timer.seen)
        await screen.press("5")
        assert list(commands.waiting_commands(breeder.run)) == []

    drive(breeder.run, script)


def test_the_theme_turns_light_and_stays_so_the_next_time(drive, coach):
    def is_light(screen):
        grounds = [one.style.bgcolor.triplet.hex for one in segments(screen) if one.style.bgcolor]
        return "#ffffff" in grounds and "#121212" not in grounds

    async def first(screen):
        await screen.shows("Push up hard.")
        assert not is_light(screen)
        await screen.press("ctrl+t")
        await screen.until(lambda: is_light(screen))

    async def second(screen):
        await screen.shows("Push up hard.")
        assert is_light(screen)

    drive(coach.run, first)
    drive(coach.run, second)


def test_no_color_paints_nothing_and_reverses_the_state_and_the_cursor(drive, coach, monkeypatch):
    async def script(screen):
        await screen.shows("Push up hard.")
        styled = [one for one in segments(screen) if one.style]
        assert not [one for one in styled if one.style.color or one.style.bgcolor]
        reversed_text = "".join(one.text for one in styled if one.style.reverse)
        assert "RUNNING" in reversed_text
        assert "bob" not in reversed_text
        await screen.press("down", "down")
        await screen.until(
            lambda: any("bob" in one.text and one.style.reverse for one in segments(screen))
        )

    monkeypatch.setenv("NO_COLOR", "1")
    drive(coach.run, script)


def test_an_ascii_terminal_gets_only_ascii_with_every_column_in_place(drive, coach, monkeypatch):
    async def script(screen):
        await screen.shows("Cafe ? ? .")
        for key in ("tab", "?", "escape", "ctrl+p"):
            assert screen.text.isascii()
            assert {len(line) for line in screen.text.splitlines()} == {80}
            await screen.press(key)
        assert screen.text.isascii()

    monkeypatch.setenv("COACHBOX_ASCII", "1")
    coach.propose("Café 日本.", ("otherwise up",), 90, 99)
    drive(coach.run, script)


def test_a_stand_in_is_as_wide_as_its_character():
    for code in (*range(0xA0, 0x3100), *range(0x1F300, 0x1F400)):
        assert len(ascii_glyph(chr(code))) == cell_len(chr(code))
        assert ascii_glyph(chr(code)).isascii()


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"LANG": "en_US.UTF-8"}, False),
        ({}, False),
        ({"LC_ALL": "C", "LANG": "en_US.UTF-8"}, True),
        ({"LANG": "C", "LC_CTYPE": "C.UTF-8"}, True),
        ({"TERM": "vt100"}, True),
        ({"LC_ALL": "C", "COACHBOX_ASCII": "0"}, False),
    ],
)
def test_the_locale_and_the_terminal_choose_ascii(monkeypatch, variables, expected):
    for name in ("COACHBOX_ASCII", "LC_ALL", "LC_CTYPE", "LANG", "TERM"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert bool(why_ascii()) is expected
