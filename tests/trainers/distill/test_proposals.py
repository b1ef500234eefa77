import numpy as np
import pytest

from coachbox.configs.schemas.envs.builtin import CartPole
from coachbox.trainers.distill.proposals import Proposer
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies.rules.language import checked_rules, idle_rules, parse_rules
from coachbox.trainers.policies.rules.table import RulePolicy
from coachbox.trainers.policies.rules.tuning import size_of
from coachbox.trainers.policies.rules.visits import Recorder, Visits
from support.random_rules import wide_spec


@pytest.mark.parametrize(
    ("dimensions", "lines"),
    [
        (0, ["if a < -0.3 and b > 0 then action_2", "otherwise action_1"]),
        (0, ["if a - 0.5 * b + 2 * c > 0.2 then action_2", "otherwise action_1"]),
        (0, ["if change(a) > b then action_2", "otherwise action_1"]),
        (1, ["if a > 0.2 then -7 * b - c", "otherwise 0.5"]),
        (2, ["otherwise a - b, 3 * a * c"]),
    ],
)
def test_a_teachers_own_rules_are_among_the_proposals(dimensions, lines):
    spec = wide_spec(dimensions, 3)
    hidden = parse_rules(lines, spec)
    inputs = np.random.default_rng(0).uniform(-1, 1, (3000, 6)).astype("f")
    shown = Visits(spec, inputs, Visits(spec, inputs, inputs).decisions(hidden))

    proposer = Proposer([shown], seed=0, with_changes="change" in lines[0])
    proposals = proposer.propose(idle_rules(spec), 24, 3, lambda: None)
    assert all(len(checked_rules(rules, spec)) <= 3 for rules in proposals)
    short = [rules for rules in proposals if size_of(rules) <= size_of(hidden) + 1]
    assert max(shown.agreement(shown.decisions(rules)).mean() for rules in short) > 0.98


class Alternator:
    """Remembers its last push, and pushes the other way."""

    def act(self, turns):
        for turn in turns:
            turn.memory = 0 if turn.memory else 1
        return np.array([[turn.memory] for turn in turns])


def test_a_teacher_keeps_its_memory_while_it_watches_the_rules_play():
    spec = spec_of(CartPole())
    recorder = Recorder(RulePolicy([idle_rules(spec)], spec), np.array([True]), Alternator())
    visits = recorder.record(CartPole(), spec, [0], lambda: None)
    changes = visits.product(["change(velocity)"])
    assert changes[0] == 0
    assert (changes[1:] < 0).all(), "the rules push left at every step"
    assert visits.actions[:6, 0].tolist() == [1, 0, 1, 0, 1, 0]
    assert recorder.teacher_remembers
