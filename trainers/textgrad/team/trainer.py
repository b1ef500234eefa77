"""TextGrad on a team of language agents, as a hosted trainer."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.envs import is_jax_env
from coachbox.envs.core.words import naming_advice
from coachbox.llm import LLMClient, ModelError, require_ready
from coachbox.llm.batches import POLL_SECONDS
from coachbox.runlog.records.events import Phase, Usage
from coachbox.runlog.records.team import Version
from coachbox.runlog.stopwatch import ENVIRONMENT, LEARNING, spent_on
from coachbox.runlog.storage.checkpoints import Checkpoint
from coachbox.runlog.storage.directory import users_path
from coachbox.runlog.storage.spending import less
from coachbox.trainers.devices import start_jax
from coachbox.trainers.errors import TrainingError
from coachbox.trainers.evaluation.monitor import Monitor
from coachbox.trainers.evaluation.verdicts import gated
from coachbox.trainers.host import OverBudgetError, RunContext, Stopped
from coachbox.trainers.host.account import HalfOfBudget
from coachbox.trainers.host.api import Driver
from coachbox.trainers.host.reporting.plans import announce
from coachbox.trainers.policies.readable import readable_spec
from coachbox.trainers.policies.rules.language import briefing_of
from coachbox.trainers.policies.rules.startup import device_for_rules
from coachbox.trainers.policies.teams import team_changes
from coachbox.trainers.policies.teams.trainer import TeamTrainer
from coachbox.trainers.tasks.clients import Clients
from coachbox.trainers.textgrad.log import TrainingLog
from coachbox.trainers.textgrad.prompts import Prompts
from coachbox.trainers.textgrad.team import report
from coachbox.trainers.textgrad.team.episodes.generator import EpisodeGenerator
from coachbox.trainers.textgrad.team.episodes.transcript import Transcript
from coachbox.trainers.textgrad.team.evaluator import TeamEvaluator
from coachbox.trainers.textgrad.team.evidence import Evidence, until_lost
from coachbox.trainers.textgrad.team.files import RunFiles
from coachbox.trainers.textgrad.team.start import inherited, with_inheritance

if TYPE_CHECKING:
    from coachbox.trainers.textgrad.team.critic import TeamCritic

_CREDIT, _GATE, _TUNING = range(3)
_MOST_COMPARED = 6
Result = TypeVar("Result")


class MonteCarloTrainer(TeamTrainer):
    """Improves policy texts from whole episodes.

    Given a config alone, it makes a run of its own at the first `train_full` or
    `train_one_iteration`, with the budget, the checkpoints and the `attach` of any other.
    """

    _config: TextGradConfig

    def __init__(self, config: TextGradConfig, context: RunContext | None = None) -> None:
        self.config = config
        self._driver = Driver(self._attach, config.experiments_dir)
        self._only_iteration: int | None = None
        if context:
            self._attach(config, context)

    @property
    def done(self) -> bool:
        if self._only_iteration is None:
            return super().done
        return self.steps >= self._config.num_iterations  # Even a run that has stalled goes on.

    def train_full(self) -> list[report.Stats]:
        """Train until `num_iterations`, the budget or a stop, and return each iteration's stats."""
        require_ready(self.config)
        self._driver.drive(self.config)
        return self._stats_of_this_run()

    def train_one_iteration(self, iteration: int) -> report.Stats:
        """Train once from the policies of an iteration, counted from 0, and return the stats."""
        require_ready(self.config)
        done = self.steps
        length = max(self.config.num_iterations, done + 1)
        self._only_iteration = iteration
        try:
            summary = self._driver.drive(self.config.model_copy(update={"num_iterations": length}))
        finally:
            self._only_iteration = None
        if self.steps == done:
            raise (OverBudgetError if summary.status == "budget" else TrainingError)(summary.reason)
        return self._stats_of_this_run()[-1]

    @spent_on(LEARNING)
    def step(self) -> None:
        self._rewind_to_iteration()
        evidence = self._play()
        team, rewrites = evidence.team, list[Version]()
        if critic := self._critic:
            critic.draw = f"{self._config.seed}/{self.steps}"
            gradients = self._phase("criticising", lambda: critic.criticise(evidence))
            rewrite = partial(critic.rewrite, team, gradients, self.steps + 1, evidence.about)
            written = self._phase("rewriting", rewrite)
            rewrites = self._context.interruptible(lambda: self._evaluator.compiled(team, written))
            if self._config.agent_type == "compiled" and self._config.tune_steps:
                tune = partial(self._evaluator.tuned, team, rewrites, self._seed(_TUNING))
                rewrites = self._phase("tuning", tune)
        if self._config.gate and any(version.kept for version in rewrites):
            seed, singles = self._seed(_GATE), self._config.singles_for_gate
            measure = partial(self._evaluator.returns, seed=seed)
            gate = partial(gated, team, rewrites, measure, seed, singles)
            rewrites = self._phase("gating", self._counted_once(gate))
        self._conclude(evidence, rewrites)
        if self._only_iteration is not None and not self.done:
            raise Stopped("one iteration was asked for")

    def prepare(self) -> None:
        announce(self._context, self._config, report.plan_of(self._config, self.steps))
        self._context.publish(self.team)
        self._files.policies.write(self._context.run.policies)
        if not self.steps and (advice := naming_advice(self._generator.spec)):
            self._context.log(advice)
        with self._context.activity("measuring the starting policy"):
            self._compile_in_force()
            player = self._generator.player(self.team.starting_texts)
            count = self._config.episodes_for_score
            self._context.interruptible(lambda: self._monitor.score_baseline(player, count))
        self._take_counts()

    def finish(self) -> None:
        self._set_team(self._evaluator.with_credit(self.team, self._seed(_CREDIT)))
        player = self._generator.player(self.team.texts)
        self._monitor.conclude(player, self.steps, self._config.episodes_for_score)

    def adjust(self, config: TextGradConfig) -> None:
        taken = {key: getattr(config, key) for key in config.in_place}
        self._config = self._config.model_copy(update=taken)
        self.config = self.config.model_copy(update=taken)  # For a Python caller's next call.

    def evaluate(self) -> None:
        """Score the team with a separate client, which may spend only a part of the budget."""
        config, texts = self._config, self.team.texts
        account = HalfOfBudget(self._context.account)
        with LLMClient(config.get_episode_llm_config(), account) as client:
            generator = EpisodeGenerator(llm_config=client, config=config, prompts=self._prompts)
            if config.agent_type == "compiled":
                generator.compiler.recall(self.team)
            player = generator.player(texts)
            self._monitor.score_on_request(self.steps, player, config.episodes_for_score, texts)

    def load(self, checkpoint: Checkpoint) -> None:
        super().load(checkpoint)
        self._files.restore(self._history["policies"])

    def save(self, path: Path, ledger_position: int) -> None:
        self._history["policies"] = self._files.policies.data
        super().save(path, ledger_position)
        # After the checkpoint, or a run that crashed here would start from its own iteration.
        self._files.copy_policies()

    def close(self) -> None:
        self._clients.close()
        self._evaluator.close()

    def _attach(self, config: TextGradConfig, context: RunContext) -> Self:
        """Build the trainer's parts for a run. A Python caller's every call does it anew."""
        require_ready(config)
        if config.agent_type == "compiled":
            start_jax(device_for_rules(config.device), partial(context.log, level="warning"))
        self._log = TrainingLog(config.log_level, context)
        folder = users_path(config.prompts_dir, context.run)
        model_acts = config.agent_type == "llm"
        spec = readable_spec(config.env, model_acts=model_acts)
        prompts = self._prompts = Prompts(spec, folder, compiled=not model_acts)
        acting, judging = config.get_episode_llm_config(), config.get_textgrad_llm_config()
        self._clients = Clients(acting, judging, context.account)
        self._generator = EpisodeGenerator(
            llm_config=self._clients.actor, config=config, prompts=prompts, check=context.check
        )
        self._evaluator = TeamEvaluator(self._generator, context.check)
        self._monitor = Monitor(context, config.env)
        self._files = RunFiles(config, context, briefing_of(prompts.spec))
        given = inherited(config, context, prompts.spec)
        texts = self._files.first_texts({name: version.text for name, version in given.items()})

        self._critic: TeamCritic | None = None
        if config.agent_type == "rule":
            formula = f"The formula agent: k = {config.rule_k:g}, tau = {config.rule_tau:g}."
            team = team_changes.starting_team(dict.fromkeys(texts, formula), shared=True, edits=())
        else:
            from coachbox.trainers.textgrad.team import critic  # textgrad is slow to import.

            self._critic = critic.TeamCritic(config, self._clients.critic, prompts)
            team = team_changes.starting_team(
                texts, shared=config.share_policy, edits=team_changes.ALL_EDITS
            )
            team = with_inheritance(team, given)
        # A checkpoint must find its prompts from any folder.
        self._config = config.model_copy(update={"prompts_dir": folder and str(folder)})
        self._begin(context, team)
        return self

    def _rewind_to_iteration(self) -> None:
        """Go back to the iteration that a Python caller has named, if it is not the present one."""
        iteration, policies = self._only_iteration, self._files.policies
        if self._critic and iteration is not None and iteration != policies.current_iteration:
            texts = policies.load_specific_iteration(iteration)
            remark = f"from iteration {iteration} of the policy file"
            fields = {"step": self.steps, "source": "rollback", "remark": remark}
            self._set_team(team_changes.with_texts(self.team, texts, **fields))

    def _compile_in_force(self) -> None:
        """Compile starting texts and people's edits, until no edit is left to compile."""
        interruptible = self._context.interruptible
        while versions := interruptible(lambda: self._evaluator.compile_in_force(self.team)):
            for version in versions:
                if version.kept:
                    team = team_changes.with_rules(self.team, version.number, version.rules)
                    self._set_team(team)
                else:
                    self._handle_uncompiled(version)

    def _handle_uncompiled(self, version: Version) -> None:
        """Deal with a text in force that could not be compiled."""
        remark = version.remark
        if version.source != "start":
            self._set_team(team_changes.withdrawn(self.team, version.number, remark))
            self._log.warn(f"Version {version.number} is not in force: {remark}")
        else:
            raise ModelError(
                f"The starting policy {remark.removeprefix('it ')}. Resume with a more "
                "capable --model.",
                had_answered=True,
            )

    def _play(self) -> Evidence:
        self._context.emit(Phase(detail="playing"))
        self._compile_in_force()
        team, config, generator = self.team, self._config, self._generator
        texts = team.texts
        seeds = generator.training_seeds(config.episodes_for_evidence, self.steps)
        with spent_on(ENVIRONMENT), ThreadPoolExecutor(1) as pool:
            credited = partial(self._evaluator.with_credit, team, self._seed(_CREDIT))
            # JAX runs without the GIL. Other environments may not be safe on a second thread.
            credit = pool.submit(credited) if is_jax_env(config.env) else None
            most_lost = 2 * config.trajectories_per_iteration
            episodes = self._context.interruptible(
                self._counted_once(lambda: until_lost(generator.episodes(texts, seeds), most_lost))
            )
            self._monitor.show(episodes[0], self.steps)
            while credit and wait([credit], POLL_SECONDS).not_done:
                self._context.check()
            team = credit.result() if credit else credited()
        self._set_team(team_changes.with_credit(self.team, [agent.credit for agent in team.agents]))

        order = sorted(range(len(episodes)), key=lambda number: episodes[number].total_return)
        iteration = self._files.policies.current_iteration

        @cache
        def transcript(number: int) -> Transcript:
            return generator.transcribe(episodes[number], texts, iteration, number)

        worst = [(episodes[n], transcript(n)) for n in order[: config.trajectories_per_iteration]]
        count = min(max(1, len(order) // 3), _MOST_COMPARED)
        differ = episodes[order[-1]].total_return > episodes[order[0]].total_return
        bad, good = (
            [*map(transcript, one[:count])] if differ else [] for one in (order, order[::-1])
        )
        evidence = Evidence(briefing_of(generator.spec), team, episodes, worst, bad, good)
        self._files.keep_episodes(evidence, iteration)
        return evidence

    def _counted_once(self, play: Callable[[], Result]) -> Callable[[], Result]:
        """Wrap work that plays episodes, so that repeating it counts no decision twice."""
        counts = self._generator.actor.counts
        before = counts["decisions"]

        def attempt() -> Result:
            if counts["decisions"] > before:
                counts["decisions"] = before
            return play()

        return attempt

    def _conclude(self, evidence: Evidence, rewrites: Sequence[Version]) -> None:
        """Put the iteration into the state, all at once, so that a stop never saves half of it."""
        self._compile_in_force()
        team = team_changes.with_rewrites(self.team, rewrites, since=evidence.team)
        rewrites = team.versions[len(self.team.versions) :]
        total = self._context.view.usage or Usage()
        spent = less(total, Usage.model_validate(self._history.get("usage", {})))
        counts, policies = self._take_counts(), self._files.policies
        counts["unusable_replies"] += sum(not v.kept and not v.verdict for v in rewrites)
        stats = {
            "iteration": policies.current_iteration,
            **({"mock": True} if self._context.view.plan.mock else {}),
            **report.iteration_stats(evidence.episodes, rewrites, spent, counts),
        }
        texts = team.texts if self._critic else policies.get_current_policies()
        policies.policy_path = self._context.run.policies  # The run may have been renamed.
        policies.save_updated_policies(texts, stats)
        self.steps += 1
        self._history["usage"] = total.model_dump()
        self._set_team(team)
        self._log.rewrites(self.steps, team, rewrites)
        self._context.report(self.steps, report.as_metrics(stats))
        self._context.emit(Phase(detail=""))
        if self._critic and self._only_iteration is None:
            self._stop_if_stalled()

    def _take_counts(self) -> Counter[str]:
        """Return and reset the counts of decisions and unusable replies, with a warning."""
        counts = self._generator.actor.counts.copy()
        self._generator.actor.counts.clear()
        problems = self._critic.problems if self._critic else []
        if count := counts["unusable_replies"]:
            share = f"{count} of {counts['questions']}"
            self._log.warn(f"{share} acting replies were unusable: the default action was taken")
        self._log.no_gradients(problems)
        counts["unusable_replies"] += len(problems)
        return counts

    def _stats_of_this_run(self) -> list[report.Stats]:
        return self._files.policies.get_training_history()[-self.steps :] if self.steps else []
