"""PPO as a hosted trainer."""

import time
from collections.abc import Iterator
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from functools import partial
from pathlib import Path
from statistics import fmean

from coachbox.configs import PPOConfig
from coachbox.configs.cluster import membership
from coachbox.envs import EnvError, EnvSpec, ExternalEnv, is_jax_env
from coachbox.envs.vector.subprocess_env import in_subprocess
from coachbox.runlog import stopwatch
from coachbox.runlog.errors import RunError
from coachbox.runlog.reading.view import SCORE
from coachbox.runlog.records import events
from coachbox.runlog.steering.commands import Edit
from coachbox.runlog.storage.checkpoints import Checkpoint
from coachbox.trainers.errors import OutsideError
from coachbox.trainers.evaluation.episode_stats import MONITOR_SEED, AllAbortedError, abort_warning
from coachbox.trainers.evaluation.monitor import Monitor, Role
from coachbox.trainers.host import RunContext
from coachbox.trainers.ppo.checkpoints import SUFFIX, load_checkpoint, save_checkpoint
from coachbox.trainers.ppo.distributed.cluster import Leader, failing_alone, join, patient_check
from coachbox.trainers.ppo.evaluation import evaluate_policy, player_of
from coachbox.trainers.ppo.first_state import starting_state
from coachbox.trainers.ppo.imitation.dagger import Imitation
from coachbox.trainers.ppo.league.league import ELO, League
from coachbox.trainers.ppo.loops.base import learning_rate_at
from coachbox.trainers.ppo.loops.startup import idle_settings, open_loop, start_devices
from coachbox.trainers.ppo.loops.vmapped import SeedBatch
from coachbox.trainers.ppo.preferences.asking import PreferenceLearning
from coachbox.trainers.ppo.preferences.reporting import ACCURACY
from coachbox.trainers.ppo.state import TrainState, random_state
from coachbox.trainers.registry import Trainer, TrainerFactory

_CALL_SECONDS = 0.5
"""About how long a pause or a stop may wait for queued updates."""


class PPOTrainer(Trainer):
    """Drives either loop, and between updates charts, evaluates and saves."""

    checkpoint_suffix = SUFFIX

    def __init__(
        self, config: PPOConfig, context: RunContext, seeds: SeedBatch | None = None
    ) -> None:
        self._config = config
        self._context = context
        self._monitor = Monitor(context, config.env, config.eval_opponents)
        self._best: tuple[float, int] | None = None
        """The score of the best checkpoint, and the number of episodes behind it."""
        self._uncharted: list[dict[str, float]] = []
        self._points: dict[str, float] = {}
        self._at_once = 1
        self._started = False
        warn = partial(context.log, level="warning")
        if together := config.num_processes > 1:
            with context.activity("waiting for the other processes"):
                join(membership(config.num_processes))
        with failing_alone() if together else nullcontext():
            self._devices = start_devices(config, warn)
        with ExitStack() as opened:
            training = self._training = opened.enter_context(ExitStack())
            self._leader = training.enter_context(closing(Leader(config)))
            check = patient_check(context) if together else context.check
            loop = seeds.loop_for(config, context) if seeds else open_loop(config, check)
            self._loop = training.enter_context(closing(loop))
            opened.enter_context(self._containing())
            for key, reason in idle_settings(config, self._loop).items():
                warn(f"{key} has no effect {reason}.")
            self._state = starting_state(random_state(config, self._loop.env), context.run, warn)
            self._imitation = opened.enter_context(closing(Imitation(config, context)))
            self._preferences: PreferenceLearning | None = None
            if config.reward == "preferences":
                learning = PreferenceLearning(config, context, self._state.agent.spec)
                self._preferences = opened.enter_context(closing(learning))
            agent = self._state.agent
            self._league = League(config, context, agent) if config.league_share else None
            self._opened = opened.pop_all()
        self._untrained = player_of(self._state)

    @property
    def steps(self) -> int:
        return self._state.steps

    @property
    def done(self) -> bool:
        return int(self._state.updates) >= self._config.num_updates

    @property
    def steps_between_saves(self) -> int:
        paid_for = self._imitation.is_due(self._state) and self._context.view.plan.models
        return (1 if paid_for else self._config.save_interval) * self._config.batch_size

    def load(self, checkpoint: Checkpoint) -> None:
        self._state = load_checkpoint(checkpoint, self._state)

    def save(self, path: Path, ledger_position: int) -> None:
        save_checkpoint(path, self._to_save, metrics=self._points, ledger_position=ledger_position)

    def apply(self, edit: Edit) -> None:
        if self._preferences:
            self._preferences.apply(edit, done=self.done)
        else:
            super().apply(edit)

    def adjust(self, config: PPOConfig) -> None:
        self._config = config
        if self._league:
            self._league.config = config

    def evaluate(self) -> None:
        """Score the current policy. Never updates the best checkpoint."""
        player = player_of(self._state)
        # The run's own worker may be in the middle of an answer.
        with self._containing(), self._unless_all_abort():
            self._monitor.score_on_request(self.steps, player, self._config.eval_episodes)

    def prepare(self) -> None:
        self._announce()
        if self._preferences:
            self._preferences.publish()
        with _saving_if_the_env_fails():
            self._monitor.show_if_due(player_of(self._state), self.steps)
            if self.done or self._imitation.is_due(self._state):
                self._score_baseline()
            else:
                self._start_loop()

    def step(self) -> None:
        with _saving_if_the_env_fails():
            if self._imitation.is_due(self._state):
                self._imitate()
            elif not self._started:
                self._start_loop()
            else:
                if self._preferences:
                    self._state = self._preferences.before_update(self._state)
                if self._league:
                    self._state = self._league.before_update(self._state)
                self._update()

    def finish(self) -> None:
        self._training.close()  # Scoring needs no actor and no other process.
        self._score_baseline()
        if self._league:
            self._league.finish(self._state)
        self._monitor.conclude(player_of(self._state), self.steps, self._config.score_episodes)
        if self._preferences:
            self._preferences.publish(done=True)
        else:
            with self._unless_all_abort():
                self._save_if_best(self._periodic_score(self._state))

    def close(self) -> None:
        self._opened.close()

    @property
    def _to_save(self) -> TrainState:
        """The state with the latest config. Its own is compiled in, so `adjust` leaves that."""
        return self._state.replace(config=self._config)

    def _containing(self) -> AbstractContextManager[None]:
        """Within this block, another library's environment is evaluated in a worker process."""
        config, env = self._config, self._config.env
        if config.num_env_workers and isinstance(env, ExternalEnv) and not is_jax_env(env):
            return in_subprocess(env, config.env_timeout, self._context.check)
        return nullcontext()

    def _announce(self) -> None:
        config, spec = self._config, self._loop.env.spec
        chosen = self._context.run.manifest.provenance.get("chosen")
        if isinstance(chosen, list) and not self.steps:
            self._context.log(" ".join(map(str, chosen)))
        name = Path(config.env_id).name if config.env.code else config.env_id
        details = f"{self._loop.name}, {self._devices}"
        if spec.seats > 1:
            details = f"{'league' if self._league else 'self-play'}, {details}"
        elif spec.num_agents > 1:
            details = f"{spec.num_agents} agents, {details}"
        self._context.emit(
            events.Planned(
                total_steps=max(self.steps, config.num_updates * config.batch_size),
                subject=f"PPO on {name} ({details})",
                charts=_first_charts(spec, config),
                **self._imitation.model_plan(self._state),
            )
        )

    def _update(self) -> None:
        config, updates, began = self._config, self._next_updates(), time.monotonic()
        with stopwatch.spent_on(self._loop.work):
            self._leader.share_rate(config.learning_rate)
            with self._leader.leading(len(updates)):
                known = len(self._loop.aborts)
                state, figures = self._loop.advance(self._state, updates, config)
            if new := self._loop.aborts[known:]:
                warning = abort_warning(new, f" in training ({len(self._loop.aborts):,} so far)")
                self._context.log(warning, "warning")
            self._at_once = max(1, int(len(updates) * _CALL_SECONDS / (time.monotonic() - began)))
            self._state = state
            self._uncharted += figures
            points = {}
            if updates.stop % config.log_interval == 0 or self.done:
                points = _chart_points(self._uncharted, self._loop.env.spec)
                points["charts/learning_rate"] = learning_rate_at(config, updates[-1])
                points |= self._preferences.chart_points() if self._preferences else {}
                self._points, self._uncharted = points, []
            self._context.report(self.steps, points)
            self._monitor.show_if_due(player_of(state), self.steps)
            if updates.stop % config.eval_interval == 0 and not self.done:
                self._score_periodically()

    def _imitate(self) -> None:
        self._state, figures = self._imitation.update(self._state)
        self._points = _chart_points([figures], self._loop.env.spec)
        self._context.report(self.steps, self._points)
        self._monitor.show_if_due(player_of(self._state), self.steps)
        on_interval = int(self._state.updates) % self._config.eval_interval == 0
        if (on_interval or not self._imitation.is_due(self._state)) and not self.done:
            self._score_periodically()

    def _start_loop(self) -> None:
        self._imitation.close()
        if self._league:
            self._state = self._league.before_update(self._state)
        self._leader.send(self._state)
        with self._context.activity("compiling"), stopwatch.spent_on(stopwatch.COMPILING):
            self._state = self._loop.start(self._state, meanwhile=self._score_baseline)
        self._started = True

    def _next_updates(self) -> range:
        """The updates to queue: at most up to the next chart point, evaluation or checkpoint."""
        config, first = self._config, int(self._state.updates)
        intervals = [config.log_interval, config.eval_interval, config.save_interval]
        stops = [(first // n + 1) * n for n in (intervals if self._loop.runs_ahead else [1])]
        stops += [self._preferences.next_stop(first)] if self._preferences else []
        stops += [self._league.next_stop(first)] if self._league else []
        return range(first, min(config.num_updates, first + self._at_once, *stops))

    def _score_baseline(self) -> None:
        config = self._config
        start = (
            self._imitation.starting_policy(self._state) if config.init_from else self._untrained
        )
        if start:
            is_teacher = config.init_from and not self._context.view.plan.models
            role: Role = "teacher" if is_teacher else "baseline"
            self._monitor.score_baseline(start, config.score_episodes, role)

    def _score_periodically(self) -> None:
        player, count = player_of(self._state), self._config.eval_episodes
        with self._unless_all_abort():
            score = self._monitor.score("periodic", self.steps, player, count).mean_return
            if not self._preferences:  # Or the environment's reward would choose a checkpoint.
                self._save_if_best(score)

    @contextmanager
    def _unless_all_abort(self) -> Iterator[None]:
        """A score on a few episodes is not worth ending the run for."""
        try:
            yield
        except AllAbortedError as error:
            self._context.log(str(error), "warning")

    def _periodic_score(self, state: TrainState) -> float:
        return evaluate_policy(state, self._config.eval_episodes, MONITOR_SEED).mean_return

    def _save_if_best(self, score: float) -> None:
        """Keep the state with the highest periodic score so far. Of equals, the latest."""
        path, count = self._context.run.checkpoints / f"best{SUFFIX}", self._config.eval_episodes
        if self._best is None or self._best[1] != count:
            # Score the saved one again, since the settings or the code may have changed.
            with suppress(RunError):
                self._best = self._periodic_score(load_checkpoint(path, self._to_save)), count
        if self._best is None or score >= self._best[0]:
            save_checkpoint(path, self._to_save, metrics={SCORE: score})
            self._best = score, count


def vmapped_trainers(count: int) -> TrainerFactory:
    """A factory for so many seeds of one config, which then share one program."""
    return partial(PPOTrainer, seeds=SeedBatch(count))


@contextmanager
def _saving_if_the_env_fails() -> Iterator[None]:
    try:
        yield
    except EnvError as error:
        raise OutsideError(str(error)) from error


def _first_charts(spec: EnvSpec, config: PPOConfig) -> tuple[str, ...]:
    """The metrics that tell the most about this sort of environment."""
    if spec.seats > 1:  # Against itself a policy wins half its games, however good it is.
        results = ["charts/win_rate", "charts/episodic_length", SCORE, "losses/explained_variance"]
        results = [ELO, *results[:-1]] if config.league_share else results
    else:
        fourth = "charts/success_rate" if spec.has_goal else "losses/explained_variance"
        fourth = ACCURACY if config.reward == "preferences" else fourth
        results = ["charts/episodic_return", "charts/episodic_length", SCORE, fourth]
    return (*results, "losses/entropy", "losses/value_loss")


def _chart_points(updates: list[dict[str, float]], spec: EnvSpec) -> dict[str, float]:
    """Losses as means over the updates, and results as means over the episodes that ended."""
    losses = [name for name in updates[0] if name.startswith("losses/")]
    points = {name: fmean(update[name] for update in updates) for name in losses}
    reported = {name for update in updates for name in update if name.startswith("info/")}
    for name in sorted(reported):
        if count := sum(update.get(f"count/{name}", 0) for update in updates):
            points[name] = sum(update.get(name, 0) for update in updates) / count
    if updates[0].get("taught"):
        points["charts/agreement"] = updates[0]["agreed"] / updates[0]["taught"]
    results = ["episodic_return", "episodic_length"]
    results += ["success_rate"] if spec.has_goal and spec.seats == 1 else []
    if ended := sum(update["episodes"] for update in updates):
        points |= {f"charts/{name}": sum(one[name] for one in updates) / ended for name in results}
    return points
