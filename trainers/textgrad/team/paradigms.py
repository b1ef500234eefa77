"""The critic's instructions under each paradigm."""

from pathlib import Path
from typing import get_args

from coachbox.configs import Pistonball
from coachbox.configs.schemas.textgrad import Paradigm
from coachbox.configs.suggestions import one_of
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies.rules.language import briefing_of
from coachbox.trainers.textgrad.prompts import Prompts


class ParadigmEvaluator:
    """Writes the critic's prompt for a paradigm. With one agent, all three share a prompt.

    `independent` judges one agent by what it saw, `central_global` the team as a whole, and
    `central_credit` the team with advice for each agent.
    """

    def __init__(
        self,
        paradigm: str,
        num_pistons: int = 20,
        prompts_dir: Path | str | None = None,
        *,
        prompts: Prompts | None = None,
    ) -> None:
        """`prompts` replaces `num_pistons` and `prompts_dir`, for any environment."""
        if paradigm not in get_args(Paradigm):
            raise ValueError(f"paradigm {one_of(paradigm, get_args(Paradigm))}")
        self.paradigm = paradigm
        self._prompts = prompts or Prompts(
            spec_of(Pistonball(num_pistons=num_pistons)), prompts_dir
        )

    def create_evaluation_prompt(
        self, trajectory: str, agent_id: str | None = None, *, evidence: str = ""
    ) -> str:
        """The whole prompt for one episode. `evidence` is what was measured over many."""
        if self._prompts.spec.num_agents == 1:
            [name] = briefing_of(self._prompts.spec).agent_names
            form = "in_json" if self.paradigm == "central_credit" else "in_prose"
            answer = self._prompts.fill("one_agent", form, agent=name)
            return self._prompts.fill(
                "one_agent", "prompt", trajectory=trajectory, evidence=evidence, answer=answer
            )
        if self.paradigm == "independent" and agent_id is None:
            raise ValueError("the independent paradigm judges one agent, so it needs an agent_id")
        return self._prompts.fill(
            self.paradigm, "prompt", trajectory=trajectory, agent=agent_id, evidence=evidence
        )
