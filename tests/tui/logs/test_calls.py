"""The screen of a run's model calls, and taking their texts away."""

import base64
import os
import pty
import select
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from coachbox.runlog.records import events
from coachbox.runlog.records.calls import Call
from coachbox.tui.logs.copying import MOST_BYTES


@pytest.fixture(autouse=True)
def _outside_tmux(monkeypatch):
    monkeypatch.delenv("TMUX", raising=False)


@pytest.fixture
def ask(coach):
    """Record a call of the coach's."""
    coach.plan(models=("big-model",))

    def record(prompt="Which way?", reply="Left.", role="actor", agent="ann", **more):
        usage = events.Usage(llm_calls=1, input_tokens=1234, output_tokens=56, cost_usd=0.25)
        facts = {"time": time.time(), "seconds": 2.5, "model": "big-model", "usage": usage}
        call = Call(prompt=prompt, reply=reply, role=role, agent=agent, **facts, **more)
        with coach.run.calls.open("a") as file:
            print(call.model_dump_json(), file=file)
        coach.emit(events.Spent(total=usage, by_role={role: usage}, by_agent={agent: usage}))

    return record


async def open_calls(screen):
    await screen.press("i")
    await screen.shows("Model calls", "/ Find")


def test_a_call_appears_when_it_ends_and_opens_to_its_texts_and_figures(drive, coach, ask):
    async def script(screen):
        await open_calls(screen)
        await screen.shows("No call has ended yet.")
        ask(system="Be [red]brief[/].\x1b[2J", turns=(("Ready?", "Yes."),))
        await screen.shows("1 of 1 call")
        row = ["actor", "ann", "1.23k", "56", "$0.25", "2.5s", "Left."]
        assert screen.line("Left.").split()[1:] == row
        await screen.press("enter")
        await screen.shows("big-model · actor for ann · 1,234 tokens in, 56 out · $0.25 · 2.5s")
        await screen.shows("Be [red]brief[/].", "User: Ready?", "Which way?", "Left.")
        await screen.press("escape")
        await screen.shows("Latency")

    drive(coach.run, script)


@pytest.mark.slow
def test_the_reader_moves_between_parts_and_keeps_the_part_between_calls(drive, coach, ask):
    for reply in ("First answer.", "Second answer."):
        ask(prompt="A long line.\n" * 100, reply=reply)

    async def script(screen):
        await open_calls(screen)
        await screen.press("enter")
        await screen.shows("[Prompt]", "↓ more")
        assert "answer." not in screen.text
        await screen.press("right")
        await screen.shows("[Reply]", "Second answer.")
        await screen.hides("↓ more", "A long line.")
        await screen.press("down", "up", "up", "up")
        await screen.until(lambda: screen.text.count("A long line.") == 1)
        await screen.press("[")
        await screen.shows("[Reply]", "First answer.", "1 of 2 calls")

    drive(coach.run, script)


@pytest.mark.slow
def test_a_wide_terminal_shows_the_call_beside_the_list(drive, coach, ask):
    ask(prompt="The older question.")
    ask(prompt="The newer question.")

    async def script(screen):
        await open_calls(screen)
        await screen.shows("Latency", "The newer question.")
        await screen.press("up")
        await screen.shows("Latency", "The older question.")
        await screen.resize(80, 24)
        await screen.hides("question.")
        await screen.press("enter")
        await screen.shows("The older question.")

    drive(coach.run, script, size=(200, 50))


def test_calls_are_filtered_by_role_agent_and_failure(drive, coach, ask):
    ask(reply="Of ann.")
    ask(reply="Of bob.", agent="bob")
    ask(reply="Judged.", role="critic")
    ask(reply="", agent="cy", problem="Timed out.")
    everything = {"Of ann.", "Of bob.", "Judged.", "Timed out."}

    async def script(screen):
        await open_calls(screen)
        for keys, listed in (
            (("r", "down", "down", "enter"), "Judged."),
            (("a", "down", "down", "enter"), "Of bob."),
            (("l",), "Timed out."),
        ):
            await screen.press(*keys)
            await screen.shows(listed, "1 of 1 call")
            await screen.press("c")
            await screen.shows(*everything)

    drive(coach.run, script)


def test_a_pattern_finds_text_deep_in_a_prompt_and_n_goes_to_the_next(drive, coach, ask):
    hay = "Only hay.\n" * 400
    ask(prompt=f"{hay}a needle here\n{hay}a needle there\n{hay}")
    ask(prompt=hay)

    async def script(screen):
        await open_calls(screen)
        await screen.press("/", *"needle", "enter")
        await screen.shows("1 of 1 call")
        await screen.press("enter")
        await screen.shows("[Prompt]", "a needle here")
        await screen.press("n")
        await screen.shows("a needle there")
        await screen.press("n")
        await screen.shows("a needle here")

    drive(coach.run, script)


def test_damaged_and_unfinished_lines_are_passed_over(drive, coach, ask):
    coach.run.calls.write_bytes(b'{"time": 1}\n\xff\xfe\n')
    ask()
    with coach.run.calls.open("a") as file:
        file.write('{"time":')

    async def script(screen):
        await open_calls(screen)
        await screen.shows("Left.", "1 of 1 call")

    drive(coach.run, script)


@pytest.mark.slow
def test_a_blind_test_withholds_the_calls_unless_the_user_insists(drive, breeder):
    call = Call(time=1, seconds=1, model="m", role="actor", prompt="?", reply="TELLING", usage={})
    breeder.run.calls.write_text(call.model_dump_json() + "\n")

    async def script(screen):
        await screen.shows("Prompts")
        await open_calls(screen)
        await screen.shows("TELLING")
        breeder.publish(phase="test")
        await screen.shows("The blind test is not over")
        await screen.press("y")
        await screen.shows("no text here")
        assert "TELLING" not in screen.text
        await screen.press("enter")
        await screen.shows("Show the calls?")
        await screen.press("y")
        await screen.shows("TELLING")

    drive(breeder.run, script, size=(200, 50))


def test_a_part_or_the_whole_call_is_copied_without_control_characters(drive, coach, ask):
    ask(prompt="Two\n\tlines \x1b[201~é", reply="Left.")

    async def script(screen):
        await open_calls(screen)
        await screen.press("y")
        await screen.shows("Sent the whole call")
        whole = screen.app.clipboard
        assert whole.endswith("## Prompt\n\nTwo\n\tlines é\n\n## Reply\n\nLeft.")
        await screen.press("enter", "y")
        await screen.until(lambda: screen.app.clipboard == "Two\n\tlines é")
        await screen.press("right", "y")
        await screen.until(lambda: screen.app.clipboard == "Left.")
        await screen.press("Y")
        await screen.until(lambda: screen.app.clipboard == whole)

    drive(coach.run, script)


def test_text_too_long_for_a_terminal_is_said_to_be_cut_and_a_file_has_it_all(drive, coach, ask):
    prompt = "a" + "é" * MOST_BYTES
    ask(prompt=prompt)

    async def script(screen):
        await open_calls(screen)
        await screen.press("enter", "y")
        await screen.shows("Sent only the first")
        assert screen.app.clipboard == prompt[: MOST_BYTES // 2]
        await screen.press("w", "enter")
        await screen.until(Path("empty-prompt.txt").exists)

    drive(coach.run, script)
    assert Path("empty-prompt.txt").read_text() == prompt + "\n"


@pytest.mark.parametrize("in_tmux", [False, True], ids=["bare", "tmux"])
def test_a_copy_reaches_the_real_terminal_as_osc_52(shell, coach, ask, until, in_tmux):
    if in_tmux and not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    ask(prompt="Over the wire.")
    command, seen = [shell.program, "attach", str(coach.run.path)], bytearray()
    ours, theirs = pty.openpty()

    def receives(wanted):
        if select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 65536))
        return wanted in seen

    # A socket's path must be short, and a test's own folder is not.
    with tempfile.TemporaryDirectory() as folder:
        tmux = ["tmux", "-S", f"{folder}/socket", "-f", os.devnull]
        process = subprocess.Popen(
            [*tmux, "new-session", *command] if in_tmux else command,
            env=os.environ | {"TERM": "xterm-256color"},
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        try:
            for shown, key in ((b"Quit", b"i"), (b"Latency", b"\r"), (b"wire", b"y")):
                until(lambda shown=shown: receives(shown))
                os.write(ours, key)
            until(lambda: receives(b";" + base64.b64encode(b"Over the wire.")))
            assert b"\x1b]52;" in seen
        finally:
            if in_tmux:
                subprocess.run([*tmux, "kill-server"], check=False)
            process.kill()
            process.wait()
            os.close(ours)
            os.close(theirs)
