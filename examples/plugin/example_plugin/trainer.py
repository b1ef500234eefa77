"""Hill climbing: add noise to a linear policy's weights, and keep them if they do no worse."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gymnasium.spaces import Box, Discrete

from coachbox.configs import ConfigError
from coachbox.envs import EnvSpec, create_host_env
from coachbox.runlog import Checkpoint, Header, Planned, write_checkpoint
from coachbox.trainers import Trainer
from coachbox.trainers.evaluation import Monitor, play_episodes
from coachbox.trainers.host import RunContext
from coachbox.trainers.policies import PolicySource, Turn

from .spec import HillClimbConfig


@dataclass(frozen=True)
class LinearPolicy:
    weights: np.ndarray  # [observation, action]

    def fitted_to(self, spec: EnvSpec) -> "LinearPolicy":
        if shape_of(spec) != self.weights.shape:
            raise ConfigError("This policy was trained on other observations or actions.")
        return self

    def act(self, turns: Sequence[Turn]) -> np.ndarray:
        return np.array([(turn.observations @ self.weights).argmax(axis=-1) for turn in turns])


def shape_of(spec: EnvSpec) -> tuple[int, int]:
    seen, actions = spec.observation_space, spec.action_space
    if not (isinstance(seen, Box) and len(seen.shape) == 1 and isinstance(actions, Discrete)):
        raise ConfigError("hillclimb needs a list of numbers to see, and discrete actions.")
    return seen.shape[0], int(actions.n)


class HillClimb(Trainer):
    checkpoint_suffix = ".linear"
    steps = 0
    steps_between_saves = 25

    def __init__(self, config: HillClimbConfig, context: RunContext) -> None:
        self.config, self.context = config, context
        self.monitor = Monitor(context, config.env)
        env = create_host_env(config.env)
        self.start = self.policy = LinearPolicy(np.zeros(shape_of(env.spec)))
        env.close()

    @property
    def done(self) -> bool:
        return self.steps >= self.config.num_iterations

    def prepare(self) -> None:
        subject, length = f"hill climbing on {self.config.env_id}", self.config.num_iterations
        self.context.emit(Planned(total_steps=length, subject=subject, unit="iteration"))
        self.monitor.score_baseline(self.start.fitted_to, self.config.episodes)

    def step(self) -> None:
        random = np.random.default_rng([self.config.seed, self.steps])  # The same after a resume.
        noise = random.normal(0, self.config.noise, self.policy.weights.shape)
        seeds = random.integers(10**9, size=self.config.episodes).tolist()
        rival = LinearPolicy(self.policy.weights + noise)
        before, after = (self.mean_return(policy, seeds) for policy in (self.policy, rival))
        if after >= before:
            self.policy = rival
        self.steps += 1
        self.context.report(self.steps, {"charts/episodic_return": max(before, after)})
        self.monitor.show_if_due(self.policy.fitted_to, self.steps)

    def mean_return(self, policy: LinearPolicy, seeds: list[int]) -> float:
        played = play_episodes(policy.fitted_to, self.config.env, seeds, check=self.context.check)
        return float(np.mean([episode.total_return for episode in played]))

    def evaluate(self) -> None:
        self.monitor.score_on_request(self.steps, self.policy.fitted_to, self.config.episodes)

    def finish(self) -> None:
        self.monitor.conclude(self.policy.fitted_to, self.steps, self.config.episodes)

    def save(self, path: Path, ledger_position: int) -> None:
        config = self.config.to_dict()
        header = Header(step=self.steps, config=config, ledger_position=ledger_position)
        write_checkpoint(path, header, json.dumps(self.policy.weights.tolist()).encode())

    def load(self, checkpoint: Checkpoint) -> None:
        self.steps, self.policy = checkpoint.header.step, saved_policy(checkpoint)


def saved_policy(checkpoint: Checkpoint) -> LinearPolicy:
    return LinearPolicy(np.array(json.loads(checkpoint.state)))


def load_policy(checkpoint: Checkpoint) -> PolicySource:
    config = HillClimbConfig.model_validate(checkpoint.header.config)
    return PolicySource(config.env, saved_policy(checkpoint).fitted_to)
