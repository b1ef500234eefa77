"""Playing the episodes of `eval`, and the whole of `battle` and of a suite."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from coachbox.cli.estimates import SITUATIONS, Calls
from coachbox.cli.measure import scores
from coachbox.cli.measure.folders import make_folder, record_path
from coachbox.cli.measure.ticker import Ticker
from coachbox.cli.output import Output, print_note
from coachbox.cli.players import Player, Setup
from coachbox.configs import ConfigError, EnvConfig
from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.configs.schemas.envs.ygopro import YGOPro
from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.envs import EnvSpec
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.trainers.evaluation.episode_stats import GAMES, GAMES_AT_ONCE
from coachbox.trainers.evaluation.episodes import DEFAULT_NUM_ENVS, MAX_STEPS, spec_of
from coachbox.trainers.evaluation.recordings import as_gif, as_record
from coachbox.trainers.policies import Episode, Evaluation, evaluate, play_episodes
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES, NoSuchPlayerError

_EPISODES = 100
_SHORTEST_EPISODE = 10
_RANDOM, _RULE = (Player(name, BUILTIN_POLICIES[name]) for name in ("random", "rule"))


@dataclass(frozen=True)
class Trial:
    """How much to play, and what to keep of it. None leaves a number to the environment's kind."""

    episodes: int | None = None
    num_envs: int | None = None
    seed: int = 0
    max_steps: int | None = None
    record: Path | None = None
    gif: Path | None = None

    def at_once(self, *, game: bool) -> int:
        return self.num_envs or (GAMES_AT_ONCE if game else DEFAULT_NUM_ENVS)

    def seeds(self, *, game: bool) -> range:
        return range(self.seed, self.seed + (self.episodes or (GAMES if game else _EPISODES)))


def battle(first: str, second: str, setup: Setup, trial: Trial, *, json: bool) -> int:
    """Play two policies against each other, from every seat."""
    output, players = Output(json=json), setup.players(first, second)
    env, seeds = setup.environment(players), trial.seeds(game=True)
    seated(players, env, spec_of(env), "battle")
    make_room(trial, seeds)
    result = evaluate(_ticking(players, env, trial, seeds))
    kept = {"records": trial.record, "gif": trial.gif}
    scores.print_score(output, result, players, env, seeds, kept, both=True)
    _warn_of_cut_off(result, trial)
    return 0


def score_suite(
    name: str, suite: str, opponent: str | None, setup: Setup, trial: Trial, *, json: bool
) -> int:
    """Score a policy on each variant of a suite, beside the scripted player on the same seeds."""
    output, players = Output(json=json), setup.players(name)
    if opponent or trial.gif:
        flag = "--opponent" if opponent else "--gif"
        raise ConfigError(f"{flag} does not apply to a suite. Use it with --env.")
    variants, seeds = setup.suite(suite, players), trial.seeds(game=False)
    trials = {
        variant: replace(trial, record=trial.record and trial.record / variant)
        for variant in variants
    }
    for own in trials.values():
        make_room(own, seeds)
    calls = [
        calls
        for env in variants.values()
        for calls in likely_calls(players, setup, env, spec_of(env), len(seeds))
    ]
    for line in setup.terms.outlay(calls):
        print_note(line)
    table, played = scores.SuiteTable(output, suite, list(variants), seeds), []
    for variant, env in variants.items():
        episodes = list(_ticking(players, env, trials[variant], seeds))
        table.add(variant, env, evaluate(episodes), _rule_score(env, trial, seeds))
        played.append(episodes)
    result = evaluate(chain(*played))
    table.conclude(result, players, {"records": trial.record})
    _warn_of_cut_off(result, trial)
    return 0


def seated(
    players: Sequence[Player], env: EnvConfig, spec: EnvSpec, rivalry: str
) -> Sequence[Player]:
    """A policy, and in a game its opponent. `rivalry` is what asked for a second player."""
    game = spec.seats > 1
    if len(players) > 1 and not game:
        advice = "Score them on the same seeds with `coachbox eval POLICY POLICY`."
        if spec.own_rewards and isinstance(env, ExternalEnv):
            advice = "If its agents are rivals, add --set zero_sum=true."
        raise ConfigError(
            f"{rivalry} needs a game in which players take turns, such as connect4, and "
            f"{env.env_id} is not one. {advice}"
        )
    return [*players, _RANDOM] if game and len(players) == 1 else players


def play(
    players: Sequence[Player], env: EnvConfig, trial: Trial, seeds: range, check: Callable[[], None]
) -> Iterator[Episode]:
    """The episodes in order, recorded and filmed as asked. `check` is called at every step."""
    first, last = players[0], players[-1]
    for episode in play_episodes(
        first.source.create,
        env,
        seeds,
        opponent=last.source.create,
        num_envs=trial.at_once(game=len(players) > 1),
        max_steps=trial.max_steps or MAX_STEPS,
        check=check,
    ):
        if trial.gif and episode.seed == seeds[0]:
            trial.gif.write_bytes(as_gif(episode))
        if trial.record:
            _record(episode, (first.name, last.name), trial.record)
        yield episode


def likely_calls(
    players: Sequence[Player], setup: Setup, env: EnvConfig, spec: EnvSpec, episodes: int
) -> list[Calls]:
    """At temperature 0 an answer is remembered, so a call is a new text or a new observation."""
    settings, calls = env.to_dict(), []
    longest = settings.get("max_cycles") or settings.get("max_steps") or MAX_STEPS
    for saved in (one.saved for one in players if one.saved and one.source.usage):
        config = setup.terms.config_of(saved)
        assert isinstance(config, TextGradConfig)
        fewest = episodes * spec.num_agents * min(_SHORTEST_EPISODE, longest)
        most = episodes * spec.num_agents * longest
        if not config.actor_temperature:
            texts = 1 if config.share_policy else spec.num_agents
            fewest = min(fewest, SITUATIONS[0])
            most = most if config.observation_resolution else min(most, texts * SITUATIONS[1])
        model = config.get_episode_llm_config()
        calls.append(Calls("actor", model, (fewest, most), (300, 900), (5, 20)))
    return calls


def _ticking(
    players: Sequence[Player], env: EnvConfig, trial: Trial, seeds: range
) -> Iterator[Episode]:
    with closing(Ticker(len(seeds), "game" if len(players) > 1 else "episode")) as ticker:
        for episode in play(players, env, trial, seeds, ticker.show):
            ticker.done += 1
            yield episode


def _record(episode: Episode, players: tuple[str, str], folder: Path) -> None:
    path = record_path(folder, episode.seed)
    write_atomically(path, as_record(episode, players), durable=False)
    if isinstance(episode.env, YGOPro) and not episode.cut_off:
        from coachbox.envs.adapters.ygopro.replays import as_yrp

        replay = as_yrp(episode.env, episode.seed, episode.actions)
        write_atomically(path.with_suffix(".yrp"), replay, durable=False)


def _rule_score(env: EnvConfig, trial: Trial, seeds: range) -> Evaluation | None:
    try:
        return evaluate(_ticking([_RULE], env, replace(trial, record=None), seeds))
    except NoSuchPlayerError:
        return None


def warnings_of(result: Evaluation, trial: Trial) -> list[str]:
    warning = (
        f"{result.cut_off:,} of {result.episodes:,} episodes had not ended after "
        f"{trial.max_steps or MAX_STEPS:,} steps, and were cut off. --max-steps sets the limit."
    )
    return [warning] * bool(result.cut_off)


def _warn_of_cut_off(result: Evaluation, trial: Trial) -> None:
    for warning in warnings_of(result, trial):
        print_note(f"Warning: {warning}")


def make_room(trial: Trial, seeds: range) -> None:
    """Make the folders for what is to be kept, where nothing will be overwritten."""
    gif, record = trial.gif, trial.record
    if gif and (gif.is_dir() or gif.suffix.lower() != ".gif"):
        raise ConfigError(f"--gif: {gif} should be a file whose name ends in .gif.")
    make_folder("--gif", gif and gif.parent)
    make_folder("--record", record)
    if record and (taken := [seed for seed in seeds if record_path(record, seed).exists()]):
        raise ConfigError(
            f"--record: {record_path(record, taken[0])} exists already. Choose another folder."
        )
