"""The screen of a run's whole log, by its keys."""

import stat
from pathlib import Path

import pytest
from textual import events as terminal

from coachbox.runlog.reading.snapshot import Snapshot, write_snapshot
from coachbox.runlog.records import events
from coachbox.runlog.records.calls import Call, CallLog
from coachbox.tui.logs.entries import REACH


@pytest.fixture(autouse=True)
def _outside_tmux(monkeypatch):
    monkeypatch.delenv("TMUX", raising=False)


def say(coach, *messages, level="info"):
    for message in messages:
        coach.emit(events.Log(message=message, level=level))


def write_history(run, count):
    """`Line 1.` and so on, each after a measurement. Only line 7 is an error."""
    with run.events.open("w") as file:
        for n in range(1, count + 1):
            level = "error" if n == 7 else "info"
            print(events.Metrics(seq=2 * n, time=n, step=n).model_dump_json(), file=file)
            line = events.Log(seq=2 * n + 1, time=n, message=f"Line {n}.", level=level)
            print(line.model_dump_json(), file=file)
    write_snapshot(run, Snapshot(offset=run.events.stat().st_size))


async def open_log(screen):
    await screen.press("g")
    await screen.shows("/ Find")


async def cursor_on(screen, words):
    await screen.until(lambda: words in screen.line("▸"))


def test_new_lines_are_followed_until_the_user_scrolls_back(drive, coach):
    say(coach, *(f"Old {n}." for n in range(40)))

    async def script(screen):
        await open_log(screen)
        say(coach, "Fresh.")
        await cursor_on(screen, "Fresh.")
        await screen.shows("Following")
        await screen.press("up", "up")
        say(coach, *(f"Later {n}." for n in range(40)))
        await screen.shows("Held", "41 of 83 lines")
        await cursor_on(screen, "Old 38.")
        await screen.press("end")
        await cursor_on(screen, "Later 39.")
        await screen.press("f")
        await screen.shows("Held")
        await screen.press("escape")
        await screen.shows("Pause")

    drive(coach.run, script)


@pytest.mark.slow
def test_any_part_of_a_long_history_is_reached_while_little_is_held(drive, run):
    write_history(run, 20_000)

    async def script(screen):
        await open_log(screen)
        await cursor_on(screen, "Line 20000.")
        await screen.press("home")
        await cursor_on(screen, "Line 1.")
        await screen.press("pagedown")
        await cursor_on(screen, "Line 20.")
        await screen.press("5")
        await screen.shows("50% through", "Line 101")
        assert len(screen.app.screen.entries.window.numbers) <= 4 * REACH + 1
        await screen.press("end")
        await cursor_on(screen, "Line 20000.")

    drive(run, script)


def test_clearing_a_filter_shows_what_surrounds_the_line_that_it_found(drive, run):
    write_history(run, 5_000)

    async def script(screen):
        await open_log(screen)
        await screen.press("l")
        await screen.shows("Line 7.", "1 of 1 line")
        await screen.press("up", "c")
        await screen.shows("Line 8.")
        await cursor_on(screen, "✗ Line 7.")

    drive(run, script)


def test_the_level_goes_from_all_to_warnings_to_errors_and_round(drive, coach):
    say(coach, "Calm.")
    say(coach, "Odd.", level="warning")
    say(coach, "Broken.", level="error")

    async def script(screen):
        await open_log(screen)
        await screen.press("l")
        await screen.hides("Calm.")
        await screen.shows("warnings and errors", "! Odd.", "✗ Broken.")
        await screen.press("l")
        await screen.hides("Odd.")
        await screen.shows("Broken.")
        await screen.press("l")
        await screen.shows("Calm.", "Odd.", "Broken.")

    drive(coach.run, script)


@pytest.mark.slow
def test_an_agent_has_the_lines_that_name_it_and_its_calls(drive, coach):
    say(coach, "ann moved.", "anna moved.", "bob moved.")
    calls = CallLog(coach.run.calls)
    for agent in ("ann", "bob"):
        facts = {"time": 4e9, "seconds": 1, "model": "m", "role": "actor", "usage": {}}
        calls.append(Call(agent=agent, prompt=f"Where to, {agent}?", reply="Up.", **facts))
    calls.close()

    async def script(screen):
        await open_log(screen)
        await screen.press("a", "down", "enter")
        await screen.shows("agent ann", "ann moved.", "actor for ann", "2 of 2 lines")
        await screen.press("enter")
        await screen.shows("Where to, ann?")

    drive(coach.run, script)


@pytest.mark.slow
def test_a_pattern_lists_only_what_matches(drive, coach):
    lines = {"Loss is 3", "the loss (big", "quiz"}
    say(coach, *lines)

    async def script(screen):
        await open_log(screen)
        for pattern, listed in [
            ("loss", {"Loss is 3", "the loss (big"}),
            ("Loss", {"Loss is 3"}),
            (r"is \d$", {"Loss is 3"}),
            ("z?q", {"quiz"}),
            ("(big", {"the loss (big"}),
        ]:
            await screen.press("c", "/", *pattern, "enter")
            await screen.shows(f"/{pattern}/", *listed)
            await screen.hides(*lines - listed)
            assert ("Taken as text" in screen.text) == (pattern == "(big")

    drive(coach.run, script)


def test_a_pattern_that_is_typed_ahead_is_not_taken_for_commands(drive, coach):
    say(coach, "flaw found", "all is well")

    async def script(screen):
        await open_log(screen)
        screen.app.post_message(terminal.Key("slash", "/"))
        for letter in "flaw":
            screen.app.post_message(terminal.Key(letter, letter))
        await screen.shows("/flaw/", "flaw found", "Following")

    drive(coach.run, script)


def test_escape_drops_a_pattern_and_returns_to_the_same_line(drive, coach):
    say(coach, "One.", "Two.", "Three.")

    async def script(screen):
        await open_log(screen)
        await screen.press("up", "/", *"nothing")
        await screen.shows("No line passes the filter.")
        await screen.press("escape")
        await screen.shows("One.", "Three.")
        await cursor_on(screen, "Two.")

    drive(coach.run, script)


def test_a_pattern_that_would_never_end_is_taken_as_text(drive, coach):
    say(coach, "a" * 60 + "!")

    async def script(screen):
        await open_log(screen)
        await screen.press("/", *"(a|aa)+$", "enter")
        await screen.shows("is too slow", "No line passes")

    drive(coach.run, script)


def test_the_hosts_output_is_followed_and_shown_as_text(drive, coach):
    say(coach, "From the run.")

    async def script(screen):
        await open_log(screen)
        await screen.press("h")
        await screen.shows("host.log is empty")
        coach.run.host_log.write_bytes(b"\x1b[31m[bold]red[/]\x07 \xff\nValueError: no newline")
        await screen.shows("[bold]red[/] �", "✗ ValueError: no newline")
        coach.run.host_log.write_text("Cut.\n")
        await screen.shows("Cut.", "1 of 1 line")
        await screen.press("h")
        await screen.shows("From the run.")

    drive(coach.run, script)


def test_a_file_that_cannot_be_read_is_named_as_such_until_it_can(drive, coach):
    coach.run.host_log.mkdir()
    (coach.run.host_log / "inside").touch()

    async def script(screen):
        await open_log(screen)
        await screen.press("h")
        await screen.shows("Can't read the run's files: Is a directory.")
        coach.run.host_log.rename("elsewhere")
        coach.run.host_log.write_text("Back.\n")
        await screen.shows("Back.")

    drive(coach.run, script)


def test_a_dead_run_points_to_its_hosts_log(drive, run):
    write_history(run, 3)

    async def script(screen):
        await open_log(screen)
        await screen.shows("Run dead. The host's log (h) may say why.", "3 of 3 lines")
        assert "Following" not in screen.text
        assert "Agent" not in screen.text

    drive(run, script)


def test_a_long_line_is_folded_and_opens_whole(drive, coach):
    say(coach, "word " * 300 + "finis")

    async def script(screen):
        await open_log(screen)
        await screen.shows("Enter shows all of it")
        assert "finis" not in screen.text
        await screen.press("enter", "end")
        await screen.shows("finis")

    drive(coach.run, script)


def test_finding_and_reading_work_in_full_screen(drive, coach):
    say(coach, "One.", "Two.")

    async def script(screen):
        await open_log(screen)
        await screen.press("z", "/", *"one")
        await screen.shows("Find one", "1 of 1 line", "esc Back")
        await screen.press("enter", "enter")
        await screen.shows("Line of", "One.")

    drive(coach.run, script)


@pytest.mark.slow
def test_a_range_of_lines_is_copied_with_times_and_levels(drive, run):
    write_history(run, 9)

    async def script(screen):
        await open_log(screen)
        await screen.press("up", "v", "up")
        await screen.shows("2 lines selected")
        await screen.press("y")
        await screen.shows("Sent 2 lines")
        lines = screen.app.clipboard.splitlines()
        assert [line.split(" ", 2)[2] for line in lines] == ["error: Line 7.", "Line 8."]

    drive(run, script)


def test_a_range_says_when_it_can_grow_no_more(drive, run):
    write_history(run, 3000)

    async def script(screen):
        await open_log(screen)
        await screen.press("v")
        await screen.until(lambda: not screen.app.screen.entries.searching)
        await screen.press("home")
        await screen.shows("2,000 lines selected", "the most there can be")
        await cursor_on(screen, "Line 1001.")

    drive(run, script)


@pytest.mark.slow
def test_a_file_is_written_privately_but_never_over_another_or_into_a_run(drive, coach):
    say(coach, "Keep this.")
    Path("mine").write_text("precious")

    async def script(screen):
        await open_log(screen)
        for name, refusal in (
            ("mine", "exists already"),
            ("runs/empty/x", "inside a run"),
            ("no/x", "No such file"),
        ):
            await screen.fill_in("w", name, "enter")
            await screen.shows(refusal)
            await screen.press("escape")
        await screen.press("w", "enter")
        await screen.shows("Wrote 1 line")

    drive(coach.run, script, readonly=True)
    assert Path("mine").read_text() == "precious"
    assert not (coach.run.path / "x").exists()
    assert Path("empty-log.txt").read_text().endswith(" Keep this.\n")
    assert stat.S_IMODE(Path("empty-log.txt").stat().st_mode) == 0o600
