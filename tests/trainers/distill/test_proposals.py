import numpy as np
import pytest

from coachbox.configs.schemas.envs.builtin import CartPole
from coachbox.envs import Pistonball
from coachbox.trainers.distill.demonstrations import StepDemonstrations, TeacherRecorder
from coachbox.trainers.distill.proposals import Proposer
from coachbox.trainers.distill.vocabulary import Vocabulary
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies.rules.language import (
    as_lines,
    checked_rules,
    idle_rules,
    parse_rules,
)
from coachbox.trainers.policies.rules.table import RulePolicy, RuleTable


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "action"), [("discrete", "up"), ("continuous", "0.5")])
def test_a_teachers_own_rule_is_proposed_in_round_numbers(mode, action):
    spec = spec_of(Pistonball(action_mode=mode))
    space = spec.observation_space
    seen = np.random.default_rng(0).uniform(space.low, space.high, (4000, 10)).astype("f")
    hidden = parse_rules([f"if ball_dx < -15.3 then {action}", "otherwise down"], spec)
    shown = StepDemonstrations(
        seen, RuleTable.of([hidden], spec).act(seen[:, None], spec).reshape(-1)
    )

    proposer = Proposer(Vocabulary(spec, seen), [shown], seed=0)
    proposals = proposer.propose(idle_rules(spec), 256, 3, lambda: None)
    assert (f"if ball_dx < -15 then {action}", "otherwise down") in map(as_lines, proposals)
    for rules in proposals:
        assert len(checked_rules(rules, spec)) <= 3
        assert all(c.value % 5 == 0 for rule in rules for c in rule.when if c.field == "ball_dx")


class Alternator:
    """Remembers its last push, and pushes the other way."""

    def act(self, turns):
        for turn in turns:
            turn.memory = 0 if turn.memory else 1
        return np.array([[turn.memory] for turn in turns])


def test_a_teacher_keeps_its_memory_while_it_watches_the_rules_play():
    spec = spec_of(CartPole())
    recorder = TeacherRecorder(Alternator(), np.array([True]), RulePolicy([idle_rules(spec)], spec))
    seen, taught = recorder.record(CartPole(), [0], lambda: None)
    assert (np.diff(seen[:, 1]) < 0).all(), "the rules push left at every step"
    assert taught[:6].tolist() == [1, 0, 1, 0, 1, 0]
    assert recorder.teacher_remembers
