"""Playing episodes on the original environment under policy texts."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from coachbox.configs.providers import DEFAULT_MODEL
from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.trainers.errors import TrainingError
from coachbox.trainers.evaluation.episode_stats import evaluate
from coachbox.trainers.evaluation.episodes import DEFAULT_NUM_ENVS, Episode, play_episodes, spec_of
from coachbox.trainers.evaluation.recordings import as_gif
from coachbox.trainers.policies.builtin import FormulaPolicy
from coachbox.trainers.policies.policy import PolicyFactory
from coachbox.trainers.policies.rules.evaluators import training_seeds
from coachbox.trainers.policies.rules.language import Rules, briefing_of
from coachbox.trainers.policies.rules.table import RulePolicy
from coachbox.trainers.tasks.clients import ModelSetting, client_for
from coachbox.trainers.textgrad.prompts import Prompts
from coachbox.trainers.textgrad.team.compiler import RuleCompiler
from coachbox.trainers.textgrad.team.episodes.actor import TextPolicy, actor_for
from coachbox.trainers.textgrad.team.episodes.dialogue import transcribe_dialogue
from coachbox.trainers.textgrad.team.episodes.transcript import Transcript, transcribe

Policies = Mapping[str, str] | None
"""Texts by agent. An agent without one has the environment's starting policy."""


class EpisodeGenerator:
    """Plays seeded episodes side by side in one process, with their calls in parallel."""

    def __init__(
        self,
        num_pistons: int = 20,
        max_cycles: int = 125,
        agent_type: str = "rule",
        action_mode: str = "discrete",
        gpt_model: str = DEFAULT_MODEL,
        llm_config: ModelSetting = None,
        *,
        config: TextGradConfig | None = None,
        prompts: Prompts | None = None,
        output_dir: Path | str = "episodes",
        check: Callable[[], None] = lambda: None,
    ) -> None:
        """`config` replaces the first five arguments, and gives the seed and further settings.

        GIFs go under `output_dir`. `check` is called at every step, and may raise to give up.
        """
        if config is None:
            world = {"num_pistons": num_pistons, "max_cycles": max_cycles}
            acting = {"agent_type": agent_type, "action_mode": action_mode}
            config = TextGradConfig.model_validate(world | acting)
        elif llm_config is None:
            llm_config = config.get_episode_llm_config()
        self.config = config
        prompts = prompts or Prompts(spec_of(config.env), config.prompts_dir)
        self.spec = prompts.spec
        self.client = client_for(gpt_model, llm_config)
        self.compiler = RuleCompiler(self.client, prompts)
        self.actor = actor_for(config, self.client, prompts)
        self._output_dir = Path(output_dir)
        self._check = check

    def generate_episodes(
        self,
        num_episodes: int,
        iteration: int,
        agent_policies: Policies = None,
        parallel: bool = True,
        save_gif: bool = True,
    ) -> list[Transcript]:
        """Play an iteration's episodes, and return them as dictionaries with `transitions`."""
        seeds = self.training_seeds(num_episodes, iteration)
        transcripts = []
        for number, episode in enumerate(self.episodes(agent_policies, seeds, parallel)):
            transcript = self.transcribe(episode, agent_policies, iteration, number)
            if save_gif:
                path = self._output_dir / f"iteration_{iteration}" / f"episode_{number}.gif"
                transcript["gif_path"] = _write(path, as_gif(episode))
            transcripts.append(transcript)
        return transcripts

    def evaluate_policy(
        self,
        agent_policies: Policies = None,
        num_episodes: int = 1,
        save_dir: Path | str | None = None,
    ) -> dict[str, Any]:
        """Score policies on the seeds that `coachbox eval` uses, and training never does."""
        episodes = list(self.episodes(agent_policies, range(num_episodes)))
        result, rewards = evaluate(episodes), [episode.total_return for episode in episodes]
        metrics = {
            "num_episodes": result.episodes,
            "mean_reward": result.mean_return,
            "std_reward": result.std_return,
            "min_reward": min(rewards),
            "max_reward": max(rewards),
            "rewards": rewards,
            "mean_length": result.mean_length,
            "success_rate": result.success_rate,
        }
        if save_dir is not None:
            _write(Path(save_dir) / "evaluation.json", json.dumps(metrics, indent=2).encode())
        return metrics

    def render_single_episode(
        self, agent_policies: Policies = None, save_path: Path | str | None = None, fps: float = 30
    ) -> tuple[float, int, str]:
        """Film one episode, and return its total reward, its steps and the GIF's path."""
        [episode] = self.episodes(agent_policies, [self.config.seed])
        path = _write(Path(save_path or self._output_dir / "episode.gif"), as_gif(episode, fps))
        return episode.total_return, len(episode.actions), path

    def training_seeds(self, count: int, *purpose: int) -> range:
        """Seeds for training, which depend only on the config's seed and `purpose`."""
        entropy = np.random.SeedSequence([self.config.seed, *purpose])
        return training_seeds(int(entropy.generate_state(1)[0]), count)

    def episodes(
        self, policies: Policies, seeds: Sequence[int], parallel: bool = True
    ) -> Iterator[Episode]:
        """Play an episode for each seed, a few at a time, as they are asked for."""
        # Without calls to overlap, a wide batch saves less than its environments cost to open.
        width = DEFAULT_NUM_ENVS if self.config.agent_type == "llm" else 2
        at_once = width if parallel else 1
        player, env = self.player(policies), self.config.env
        return play_episodes(player, env, seeds, num_envs=at_once, check=self._check)

    def transcribe(
        self, episode: Episode, policies: Policies, iteration: int, number: int
    ) -> Transcript:
        """Write out an episode that these policies played, step by step."""
        rules = self.rules(policies) if self.config.agent_type == "compiled" else None
        steps = transcribe_dialogue(episode) if self.spec.in_text else transcribe(episode, rules)
        return {"episode_id": number, "iteration": iteration, **steps}

    def player(self, policies: Policies) -> PolicyFactory:
        """The policy that plays these texts, according to `agent_type`."""
        match self.config.agent_type:
            case "rule":
                return partial(FormulaPolicy, k=self.config.rule_k, tau=self.config.rule_tau)
            case "compiled":
                return partial(RulePolicy, self.rules(policies))
            case "llm":
                return lambda _: TextPolicy(self.actor, list(self._texts(policies).values()))

    def rules(self, policies: Policies) -> list[Rules]:
        """Each agent's rules, compiled now if they have not been."""
        texts = self._texts(policies)
        for text, problem in self.compiler.compile_all(texts.items()).items():
            raise TrainingError(f"The policy {text[:60]!r} could not be compiled: {problem}.")
        return [self.compiler.rules[text] for text in texts.values()]

    def _texts(self, policies: Policies) -> dict[str, str]:
        briefing = briefing_of(self.spec)
        texts = dict.fromkeys(briefing.agent_names, briefing.starting_policy)
        for name in (policies or {}).keys() - texts.keys():
            raise ValueError(f"there is no agent {name!r} in this team of {len(texts)}")
        return texts | dict(policies or {})


def _write(path: Path, data: bytes) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return str(path)
