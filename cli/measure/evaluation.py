"""`battle`, and `eval` on a suite."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain

from coachbox.cli.measure import scores
from coachbox.cli.measure.ticker import Ticker
from coachbox.cli.output import Output, print_note
from coachbox.configs import ConfigError, EnvConfig
from coachbox.trainers.evaluation.comparison.playing import (
    EpisodeOptions,
    likely_calls,
    make_room,
    play,
    seated,
    warnings_of,
)
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies import Episode, Evaluation, evaluate
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES, NoSuchPlayerError
from coachbox.trainers.policies.players import Player, PlayerSetup

_RULE = Player("rule", BUILTIN_POLICIES["rule"])


def battle(
    first: str, second: str, setup: PlayerSetup, options: EpisodeOptions, *, json: bool
) -> int:
    """Play two policies against each other, from every seat."""
    output, players = Output(json=json), setup.players(first, second)
    env, seeds = setup.environment(players), options.seeds(game=True)
    seated(players, env, spec_of(env), "battle")
    make_room(options, seeds)
    result = evaluate(_ticking(players, env, options, seeds))
    kept = {"records": options.record, "gif": options.gif}
    scores.print_score(output, result, players, env, seeds, kept, both=True)
    _warn_of_cut_off(result, options)
    return 0


def score_suite(
    name: str,
    suite: str,
    opponent: str | None,
    setup: PlayerSetup,
    options: EpisodeOptions,
    *,
    json: bool,
) -> int:
    """Score a policy on each variant of a suite, beside the scripted player on the same seeds."""
    output, players = Output(json=json), setup.players(name)
    if opponent or options.gif:
        flag = "--opponent" if opponent else "--gif"
        raise ConfigError(f"{flag} does not apply to a suite. Use it with --env.")
    variants, seeds = setup.suite(suite, players), options.seeds(game=False)
    options_by_variant = {
        variant: replace(options, record=options.record and options.record / variant)
        for variant in variants
    }
    for own in options_by_variant.values():
        make_room(own, seeds)
    calls = [
        calls
        for env in variants.values()
        for calls in likely_calls(players, env, spec_of(env), len(seeds))
    ]
    for line in setup.overrides.outlay(calls):
        print_note(line)
    table, played = scores.SuiteTable(output, suite, list(variants), seeds), []
    for variant, env in variants.items():
        episodes = list(_ticking(players, env, options_by_variant[variant], seeds))
        table.add(variant, env, evaluate(episodes), _rule_score(env, options, seeds))
        played.append(episodes)
    result = evaluate(chain(*played))
    table.conclude(result, players, {"records": options.record})
    _warn_of_cut_off(result, options)
    return 0


def _ticking(
    players: Sequence[Player], env: EnvConfig, options: EpisodeOptions, seeds: range
) -> Iterator[Episode]:
    with closing(Ticker(len(seeds), "game" if len(players) > 1 else "episode")) as ticker:
        for episode in play(players, env, options, seeds, ticker.show):
            ticker.done += 1
            yield episode


def _rule_score(env: EnvConfig, options: EpisodeOptions, seeds: range) -> Evaluation | None:
    try:
        return evaluate(_ticking([_RULE], env, replace(options, record=None), seeds))
    except NoSuchPlayerError:
        return None


def _warn_of_cut_off(result: Evaluation, options: EpisodeOptions) -> None:
    for warning in warnings_of(result, options):
        print_note(f"Warning: {warning}")
