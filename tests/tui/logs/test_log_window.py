"""The window that slides over a log's files."""

import random
from itertools import pairwise
from pathlib import Path

import pytest

from coachbox.runlog.records import events
from coachbox.runlog.records.calls import Call
from coachbox.tui.logs.sources import CallSource, Events, HostLog
from coachbox.tui.logs.window import Window

COUNT, REACH = 3000, 10


@pytest.fixture
def sources():
    """Events and calls at the times 1 to COUNT, of which a few are longer than a block."""
    chance = random.Random(0)
    with Path("events").open("w") as lines, Path("calls").open("w") as calls:
        for n in range(1, COUNT + 1):
            text = "x" * (100_000 if n % 701 == 0 else chance.randrange(1, 200))
            if chance.random() < 0.5:
                print(events.Log(time=n, message=text).model_dump_json(), file=lines)
            else:
                call = Call(time=n, seconds=1, model="m", role="r", prompt=text, usage={})
                print(call.model_dump_json(), file=calls)
    return [Events(Path("events"), "step"), CallSource(Path("calls"))]


def walk(window, number, step):
    """The entries from one on, in the way that a cursor meets them."""
    while True:
        window.surround(number, REACH, 60)
        assert len(window.numbers) <= 4 * REACH + 1
        if number not in window.numbers:
            return
        yield window[number]
        number += step


@pytest.mark.slow
@pytest.mark.parametrize("place", ["start", 0.3, 0.9999, "end"])
def test_from_any_place_every_entry_is_met_once_and_in_order(sources, place):
    window = Window(sources, lambda entry: entry, place)
    older = len(list(walk(window, -1, -1)))
    assert [entry.time for entry in walk(window, -older, 1)] == list(range(1, COUNT + 1))
    backwards = walk(window, COUNT - older - 1, -1)
    assert [entry.time for entry in backwards] == list(range(COUNT, 0, -1))


@pytest.mark.parametrize("number", [0, 1, 2, 3, 700, COUNT - 1])
def test_opened_at_an_entry_the_other_file_is_met_at_the_same_moment(sources, number):
    entry = list(walk(Window(sources, lambda entry: entry, "start"), 0, 1))[number]
    window = Window(sources, lambda entry: entry, entry)
    window.surround(0, REACH, 60)
    assert [window[n].time - n for n in window.numbers] == [entry.time] * len(window.numbers)


def test_a_search_that_finds_nothing_is_done_in_small_pieces(sources):
    window, progress = Window(sources, lambda entry: None, "end"), [0]
    while not window.surround(None, REACH, 0):
        progress.append(window.searched)
    assert max(after - before for before, after in pairwise(progress)) < 0.2
    assert (window.searched, len(window.numbers)) == (1, 0)


@pytest.mark.parametrize("place", ["start", 0.5, "end"])
def test_output_without_a_line_break_comes_in_pieces_with_nothing_lost(place):
    Path("host").write_text("ab" * 200_000)
    window = Window([HostLog(Path("host"))], lambda entry: entry, place)
    window.surround(0, 100, 60)
    pieces = [window[number].text for number in window.numbers]
    assert "".join(pieces) == "ab" * 200_000
    assert max(map(len, pieces)) < 100_000
