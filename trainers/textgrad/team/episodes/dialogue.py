"""Text environments: a model that speaks for each agent, and the episode for a critic to read."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.envs.core.host_env import HostEnv
from coachbox.llm import LLMClient, Request
from coachbox.trainers.evaluation.episodes import Episode, blaming, open_env
from coachbox.trainers.policies.policy import Turn
from coachbox.trainers.policies.rules.language import briefing_of
from coachbox.trainers.textgrad.prompts import Prompts
from coachbox.trainers.textgrad.prompts.text import clipped, figure, shrink_to_fit

_ACTION = re.compile(r"^[ \t*#>]*action\**:\**", re.IGNORECASE | re.MULTILINE)
_LONGEST_SHOWN = 3000


class TextActor:
    """Asks a model what each agent says next, with that agent's episode so far as the context."""

    def __init__(self, client: LLMClient, prompts: Prompts, temperature: float) -> None:
        self.counts: Counter[str] = Counter()
        """The `decisions`, each of which is one of the `questions`, and the `unusable_replies`."""
        self._client, self._prompts, self._temperature = client, prompts, temperature
        self._names = briefing_of(prompts.spec).agent_names

    def choose(self, texts: Sequence[str], turns: Sequence[Turn]) -> NDArray[Any]:
        """The actions of those who are to speak. An unusable reply is an empty action."""
        due = []
        for row, turn in enumerate(turns):
            turn.memory = turn.memory or defaultdict(list)
            for agent in _speakers(turn.env):
                draw = str(turn.generator.integers(2**62)) if self._temperature else ""
                due.append((row, agent, draw))
        replies = self._client.map(lambda one: self._ask(texts, turns[one[0]], *one[1:]), due)
        self.counts.update(
            decisions=len(due), questions=len(due), unusable_replies=replies.count("")
        )
        actions = [[""] * len(texts) for _ in turns]
        for (row, agent, _), reply in zip(due, replies, strict=True):
            turns[row].memory[agent].append((_seen(turns[row], agent), reply or "(no answer)"))
            actions[row][agent] = _ACTION.split(reply)[-1].strip()
        return np.array(actions)

    def _ask(self, texts: Sequence[str], turn: Turn, agent: int, draw: str) -> str:
        name, earlier = self._names[agent], turn.memory[agent]

        def ask(share: float) -> str:
            """A long episode loses its middle. Its start often holds the rules."""
            latest = earlier[max(1, len(earlier) - int(len(earlier) * share)) :]
            request = Request(
                _seen(turn, agent),
                role="actor",
                agent=name,
                system=self._prompts.fill("text", "actor", policy=texts[agent], agent=name),
                turns=(*earlier[:1], *latest),
                temperature=self._temperature,
                draw=draw,
                mock_reply="pass",
            )
            reply = self._client.complete(request)
            return "" if reply.problem else reply.text.strip()

        return shrink_to_fit(ask)


def transcribe_dialogue(episode: Episode) -> dict[str, Any]:
    """Replay an episode, and record what each speaker was told and then said."""
    with open_env(episode.env) as env, blaming(episode):
        names, transitions = briefing_of(env.spec).agent_names, list[dict[str, Any]]()

        def by_speaker(texts: Any) -> dict[str, str]:
            return {names[agent]: str(texts[agent]) for agent in _speakers(env)}

        told = by_speaker(env.reset(episode.seed))
        for timestep, actions in enumerate(episode.actions):
            said, step = by_speaker(actions), env.step(actions)
            own = {"observations": told, "actions": said, "reward": step.reward}
            transitions.append({"timestep": timestep, **own})
            told = by_speaker(step.observations)
    return {
        "seed": episode.seed,
        "total_reward": episode.total_return,
        "num_steps": len(transitions),
        "success": episode.success if episode.has_goal or episode.success else None,
        "step_name": "step",
        "in_text": True,
        "transitions": transitions,
        "end": {"observations": told, "out_of_time": not step.terminated},
    }


def format_dialogue(episode: dict[str, Any], agent_id: str | None = None) -> list[str]:
    """The lines of a whole dialogue, or of one agent's part in it."""

    def tagged(tag: str, texts: dict[str, str]) -> list[str]:
        return [
            f'<{tag} agent="{name}">{clipped(text, _LONGEST_SHOWN)}</{tag}>'
            for name, text in texts.items()
            if agent_id in (None, name) and (text or tag == "says")
        ]

    lines = []
    for step in episode["transitions"]:
        lines += tagged("told", step["observations"]) + tagged("says", step["actions"])
        lines += [f"Reward {figure(step['reward'])}."] if step["reward"] else []
    end = episode["end"]
    how = "Then time ran out." if end["out_of_time"] else "Then it ended."
    return [*lines, *tagged("told", end["observations"]), how]


def _speakers(env: HostEnv) -> list[int]:
    return np.flatnonzero(np.asarray(env.present())).tolist()


def _seen(turn: Turn, agent: int) -> str:
    return str(turn.observations[agent]) or "(nothing new)"
