"""The commands that score, play and replay policies."""

import math
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option, Typer

from coachbox.cli.commands import flags

commands = Typer()


@commands.command("eval")
def evaluate(
    policies: flags.Policies,
    env: flags.Env = None,
    env_suite: Annotated[
        str | None, Option(metavar="NAME", help="Play each variant of a suite: navigation.")
    ] = None,
    opponent: flags.Opponent = None,
    assignments: flags.EnvAssignments = None,
    episodes: flags.Episodes = None,
    num_envs: flags.NumEnvs = None,
    seed: flags.FirstSeed = 0,
    max_steps: flags.MaxSteps = None,
    record: flags.Record = None,
    gif: flags.Gif = None,
    dataset: flags.Dataset = None,
    metric: flags.Metric = None,
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    budget_usd: flags.CapUsd = None,
    budget_tokens: flags.CapTokens = None,
    device: flags.NetworkDevice = "cpu",
    trust: flags.Trust = False,
    json: Annotated[bool, Option("--json", help="Print one JSON line for each policy.")] = False,
    runs_dir: flags.RunsDir = None,
    fail_under: Annotated[
        float | None, Option(metavar="X", help="Exit with 1 if a score or mean return is below X.")
    ] = None,
) -> int:
    """Score policies of any kind on the same seeds, or prompts on the same examples."""
    from coachbox.cli.measure import measuring
    from coachbox.cli.output import print_note
    from coachbox.runlog.storage.sweeps import with_runs_of_sweeps
    from coachbox.trainers.evaluation.comparison.comparison import EvalOptions
    from coachbox.trainers.policies.model_overrides import ModelOverrides
    from coachbox.trainers.policies.players import PlayerSetup

    policies = with_runs_of_sweeps(policies, runs_dir)
    if fail_under is not None and not math.isfinite(fail_under):
        raise BadParameter("it should be a finite number.", param_hint="--fail-under")
    overrides = ModelOverrides(model, base_url, budget_usd, budget_tokens)
    setup = PlayerSetup(
        "evaluate it", env, assignments or (), device, trust, runs_dir, overrides, print_note
    )
    options = EvalOptions(
        episodes, seed, opponent, dataset, metric, num_envs, max_steps, record, gif
    )
    if env_suite is None:
        return measuring.score(policies, setup, options, json=json, least=fail_under)
    if len(policies) > 1 or dataset or metric:
        raise BadParameter("it takes one policy, and no data.", param_hint="--env-suite")
    return measuring.score_suite(
        env_suite, policies[0], setup, options, json=json, least=fail_under
    )


@commands.command()
def battle(
    first: flags.Policy,
    second: Annotated[str, Argument(metavar="POLICY", help="Its opponent.")],
    env: flags.Env = None,
    assignments: flags.EnvAssignments = None,
    episodes: flags.Episodes = None,
    num_envs: flags.NumEnvs = None,
    seed: flags.FirstSeed = 0,
    max_steps: flags.MaxSteps = None,
    record: flags.Record = None,
    gif: flags.Gif = None,
    budget_usd: flags.CapUsd = None,
    device: flags.NetworkDevice = "cpu",
    trust: flags.Trust = False,
    json: flags.Json = False,
    runs_dir: flags.RunsDir = None,
) -> int:
    """Match two policies at a game, from both seats."""
    from coachbox.cli.measure import measuring
    from coachbox.cli.output import print_note
    from coachbox.trainers.evaluation.comparison.comparison import EvalOptions
    from coachbox.trainers.policies.model_overrides import ModelOverrides
    from coachbox.trainers.policies.players import PlayerSetup

    overrides = ModelOverrides(budget_usd=budget_usd)
    setup = PlayerSetup(
        "battle", env, assignments or (), device, trust, runs_dir, overrides, print_note
    )
    options = EvalOptions(
        episodes, seed, num_envs=num_envs, max_steps=max_steps, record=record, gif=gif
    )
    return measuring.battle(first, second, setup, options, json=json)


@commands.command()
def ladder(
    policies: flags.Policies,
    env: flags.Env = None,
    assignments: flags.EnvAssignments = None,
    checkpoints: Annotated[
        bool, Option("--checkpoints", help="Rate each checkpoint of a run, as for a lone run.")
    ] = False,
    episodes: Annotated[
        int | None, Option(metavar="N", min=2, help="Games for each pair. Default: 200.")
    ] = None,
    seed: flags.FirstSeed = 0,
    max_steps: flags.MaxSteps = None,
    budget_usd: flags.CapUsd = None,
    device: flags.NetworkDevice = "cpu",
    trust: flags.Trust = False,
    json: Annotated[bool, Option("--json", help="Print one JSON line for each policy.")] = False,
    runs_dir: flags.RunsDir = None,
) -> int:
    """Play every pair of policies at a game, and give each an Elo rating."""
    from coachbox.cli.measure import measuring
    from coachbox.cli.output import print_note
    from coachbox.runlog.storage.sweeps import with_runs_of_sweeps
    from coachbox.trainers.evaluation.comparison.comparison import EvalOptions
    from coachbox.trainers.evaluation.comparison.ladder import Ladder
    from coachbox.trainers.policies.model_overrides import ModelOverrides
    from coachbox.trainers.policies.players import PlayerSetup

    overrides = ModelOverrides(budget_usd=budget_usd)
    setup = PlayerSetup(
        "rate it", env, assignments or (), device, trust, runs_dir, overrides, print_note
    )
    names = with_runs_of_sweeps(policies, runs_dir)
    options = EvalOptions(episodes, seed, max_steps=max_steps)
    return measuring.rate(Ladder(names, setup, options, checkpoints=checkpoints), json=json)


@commands.command()
def play(
    env: Annotated[str | None, Option(metavar="ID", help="Default: the agent's own.")] = None,
    mode: Annotated[
        Literal["human", "agent"] | None,
        Option(help="Steer, or watch. Default: watch an --agent, except in a game."),
    ] = None,
    agent: Annotated[str | None, Option(metavar="POLICY", help=flags.POLICY_HELP)] = None,
    opponent: Annotated[
        str | None,
        Option(metavar="POLICY", help="Whom a watched agent meets in a game. Default: itself."),
    ] = None,
    assignments: flags.EnvAssignments = None,
    seed: flags.FirstSeed = 0,
    episodes: Annotated[
        int | None, Option(metavar="N", min=1, help="Without the TUI, end after this many.")
    ] = None,
    record: flags.Record = None,
    budget_usd: flags.CapUsd = None,
    device: flags.NetworkDevice = "cpu",
    trust: flags.Trust = False,
    no_tui: Annotated[
        bool, Option("--no-tui", help="Print lines, and read one action from each line of input.")
    ] = False,
    runs_dir: flags.RunsDir = None,
) -> int:
    """Steer an environment from the keyboard, or watch an agent in it."""
    from coachbox.cli.output import has_terminal, print_note
    from coachbox.cli.play import playing
    from coachbox.trainers.play.matchmaking import open_match
    from coachbox.trainers.policies.model_overrides import ModelOverrides
    from coachbox.trainers.policies.players import PlayerSetup

    overrides = ModelOverrides(budget_usd=budget_usd)
    setup = PlayerSetup(
        "play", env, assignments or (), device, trust, runs_dir, overrides, print_note
    )
    drawn = has_terminal() and not no_tui
    with open_match(setup, mode, agent, opponent, seed, record, drawn=drawn) as match:
        playing.play(match, episodes)
    playing.print_results(match)
    return 0


@commands.command()
def replay(
    file: Annotated[Path, Argument(metavar="FILE", help="A record, as --record writes it.")],
    trust: Annotated[
        bool, Option("--trust", help="Run the Python code that the record refers to.")
    ] = False,
    no_tui: Annotated[bool, Option("--no-tui", help="Print what happened.")] = False,
    json: Annotated[bool, Option("--json", help="Print only a summary, as one JSON line.")] = False,
) -> int:
    """Step through a recorded episode, and check how it ends."""
    from coachbox.cli.play import replaying

    return replaying.replay(file, trust=trust, no_tui=no_tui, json=json)
