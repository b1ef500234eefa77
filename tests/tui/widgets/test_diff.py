"""Differences between policies."""

import random
import re

from coachbox.tui.widgets.diff import line_diff, word_diff


def test_both_texts_can_be_read_back_from_their_diff():
    draw = random.Random(0)
    for _ in range(200):
        old, new = (
            draw.choices(["up", "down", "the", "ball", "a"], k=draw.randrange(12)) for _ in "ab"
        )
        if old != new:
            diff = word_diff(" ".join(old), " ".join(new)).plain
            assert re.sub(r"\{\+.*?\+\}|\[-|-\]", " ", diff).split() == old
            assert re.sub(r"\[-.*?-\]|\{\+|\+\}", " ", diff).split() == new


def test_a_long_unchanged_stretch_is_folded_so_that_the_change_is_in_view():
    same = [f"w{n}" for n in range(100)]
    diff = word_diff(" ".join([*same, "up"]), " ".join([*same, "down"])).plain
    assert diff == f"(… 88 words …) {' '.join(same[88:])} [-up-] {{+down+}}"


def test_a_changed_rule_points_at_the_word_that_changed():
    old, new = ["if x < 5 then up", "otherwise stay"], ["if x < 9 then up", "otherwise stay"]
    assert list(line_diff(old, new)) == [
        ("-", old[0], {3}),
        ("+", new[0], {3}),
        (" ", new[1], set()),
    ]
