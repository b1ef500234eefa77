"""A decision tree with as many leaves as some rules have lines, distilled by DAgger."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from coachbox.trainers.evaluation.episode_stats import evaluate
from coachbox.trainers.evaluation.episodes import play_episodes, spec_of
from coachbox.trainers.policies.policy import PolicySource, Turn
from coachbox.trainers.policies.rules.evaluators import training_seeds
from coachbox.trainers.policies.rules.visits import Recorder

_ROUNDS, _EPISODES = 10, 16


@dataclass
class TreePolicy:
    tree: Any

    def act(self, turns: Sequence[Turn]) -> Any:
        seen = np.array([turn.observations for turn in turns])
        return self.tree.predict(seen.reshape(-1, seen.shape[-1])).reshape(*seen.shape[:2], -1)


def tree_return(teacher: PolicySource, leaves: int, seed: int) -> float:
    """Fit a tree in each round, keep the one that plays best, and score it as `eval` would."""
    env = teacher.env
    assert env
    spec, trees = spec_of(env), []
    kind = DecisionTreeRegressor if isinstance(spec.action_space, Box) else DecisionTreeClassifier
    player, shown = teacher.create(spec), None

    def score(policy: TreePolicy, seeds: range) -> float:
        return evaluate(play_episodes(lambda _: policy, env, seeds)).mean_return

    for number in range(_ROUNDS):
        recorder = Recorder(player, np.ones(spec.num_agents, bool), teacher.create(spec))
        seeds = training_seeds(1000 * seed + _EPISODES * number, _EPISODES)
        new = recorder.record(env, spec, seeds, lambda: None)
        shown = shown + new if shown else new
        tree = kind(max_leaf_nodes=max(2, leaves), random_state=seed)
        player = TreePolicy(tree.fit(shown.inputs[:, : len(spec.fields)], shown.actions))
        trees.append(player)
    return score(
        max(trees, key=lambda one: score(one, training_seeds(10**6, _EPISODES))), range(100)
    )
