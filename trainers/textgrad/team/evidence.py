"""What an iteration has measured, in the words that the critic and the optimizer read."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from coachbox.envs import Briefing
from coachbox.envs.core.words import IDLE_NAMES
from coachbox.runlog.records.team import Team
from coachbox.trainers.evaluation.episodes import Episode
from coachbox.trainers.textgrad.prompts.text import figure, joined
from coachbox.trainers.textgrad.team.contrast import fields_compared, rule_shares
from coachbox.trainers.textgrad.team.episodes.transcript import Transcript


@dataclass(frozen=True)
class Evidence:
    """The episodes that a team has played in one iteration."""

    briefing: Briefing
    team: Team
    episodes: Sequence[Episode]
    worst: Sequence[tuple[Episode, Transcript]]
    bad: Sequence[Transcript] = ()
    good: Sequence[Transcript] = ()
    """Those with the lowest and the highest returns, the most extreme first, if any differ."""

    def about(self, names: Collection[str], *, whole_team: bool = False) -> str:
        """Describe the returns, and these agents' rules and credit, or the whole team's credit."""
        credited = [agent.name for agent in self.team.agents] if whole_team else names
        contrast = fields_compared(self.bad, self.good, names)
        return joined(self._spread(), self._credit(credited), contrast, *self._rules(names))

    def _spread(self) -> str:
        returns = [episode.total_return for episode in self.episodes]
        lengths = [len(episode.actions) for episode in self.episodes]
        who = "policies" if len(self.team.agents) > 1 else "policy"
        won = f"won {sum(episode.success for episode in self.episodes)} of"
        did = won if any(episode.has_goal for episode in self.episodes) else "played"
        return (
            f"The present {who} {did} {len(returns)} episodes. "
            f"Return: mean {figure(float(np.mean(returns)), 1)}, {_range(returns)}. "
            f"{self.briefing.step_name.capitalize()}s: {_range(lengths)}."
        )

    def _credit(self, names: Collection[str]) -> str:
        measured = [a for a in self.team.agents if a.name in names and a.credit is not None]
        if not any(agent.credit for agent in measured):
            return ""
        listed = ", ".join(f"{one.name} {figure(one.credit or 0, 1, '+')}" for one in measured)
        idle = self.briefing.idle
        still = "is held still" if idle in IDLE_NAMES else f"only ever chooses {idle}"
        return (
            "Measured credit, which is the mean return that the team loses on the same starts "
            f"when one agent {still} (below 0, it does harm): {listed}."
        )

    def _rules(self, names: Collection[str]) -> list[str]:
        owners: dict[tuple[str, ...], list[str]] = {}
        for agent in self.team.agents:
            if rules := self.team.policy_of(agent).rules:
                owners.setdefault(rules, []).append(agent.name)
        sections = []
        for rules, agents in owners.items():
            if not set(agents) & set(names):
                continue
            everyone = len(agents) == len(self.team.agents) > 1
            who = "every agent" if everyone else ", ".join(agents)
            groups = {"worst": self.bad or [one for _, one in self.worst], "best": self.good}
            shares = {kind: rule_shares(some, agents) for kind, some in groups.items() if some}
            lines = [
                f"{n}. {rule} ({', '.join(f'{own.get(n, 0):.0%}' for own in shares.values())})"
                for n, rule in enumerate(rules, start=1)
            ]
            near = " near the action" if self.briefing.attention else ""
            policy = self.team.policy_of(next(a for a in self.team.agents if a.name in agents))
            lines += [policy.remark] if policy.source == "rewrite" and policy.remark else []
            sections.append(
                f"The policy of {who} runs as these rules, with each one's share of the decisions"
                f"{near} in the {' and in the '.join(shares)} episodes:\n" + "\n".join(lines)
            )
        return sections


def until_lost(episodes: Iterable[Episode], enough: int) -> list[Episode]:
    """Take episodes until `enough` are lost, so that a bad policy plays few."""
    taken = []
    for episode in episodes:
        taken.append(episode)
        if sum(one.has_goal and not one.success for one in taken) >= enough:
            break
    return taken


def _range(values: Sequence[float]) -> str:
    return f"lowest {min(values):.4g}, median {np.median(values):.4g}, highest {max(values):.4g}"
