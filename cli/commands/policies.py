"""The commands that put a policy to work."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option, Typer

from coachbox.cli.commands.flags import (
    POLICY_HELP,
    BaseUrl,
    CapTokens,
    CapUsd,
    Dataset,
    Env,
    EnvAssignments,
    Episodes,
    FirstSeed,
    Gif,
    Json,
    MaxSteps,
    Metric,
    Model,
    NetworkDevice,
    NumEnvs,
    Opponent,
    Policies,
    Policy,
    Record,
    RunsDir,
    Trust,
)

commands = Typer()


@commands.command("eval")
def evaluate(
    policies: Policies,
    env: Env = None,
    env_suite: Annotated[
        str | None, Option(metavar="NAME", help="Play each variant of a suite: navigation.")
    ] = None,
    opponent: Opponent = None,
    assignments: EnvAssignments = None,
    episodes: Episodes = None,
    num_envs: NumEnvs = None,
    seed: FirstSeed = 0,
    max_steps: MaxSteps = None,
    record: Record = None,
    gif: Gif = None,
    dataset: Dataset = None,
    metric: Metric = None,
    model: Model = None,
    base_url: BaseUrl = None,
    budget_usd: CapUsd = None,
    budget_tokens: CapTokens = None,
    device: NetworkDevice = "cpu",
    trust: Trust = False,
    json: Annotated[bool, Option("--json", help="Print one JSON line for each policy.")] = False,
    runs_dir: RunsDir = None,
) -> int:
    """Score policies of any kind on the same seeds, or prompts on the same examples."""
    from coachbox.cli.measure import evaluation, measuring
    from coachbox.cli.output import print_note
    from coachbox.trainers.evaluation.comparison.on_examples import ExampleOptions
    from coachbox.trainers.evaluation.comparison.playing import EpisodeOptions
    from coachbox.trainers.evaluation.comparison.request import EvalRequest
    from coachbox.trainers.policies.model_overrides import ModelOverrides
    from coachbox.trainers.policies.players import PlayerSetup

    overrides = ModelOverrides(model, base_url, budget_usd, budget_tokens)
    setup = PlayerSetup(
        "evaluate it", env, assignments or (), device, trust, runs_dir, overrides, print_note
    )
    options = EpisodeOptions(episodes, num_envs, seed, max_steps, record, gif)
    if env_suite is None:
        request = EvalRequest(policies, setup, options, opponent, ExampleOptions(dataset, metric))
        return measuring.score(request, json=json)
    if len(policies) > 1 or dataset or metric:
        raise BadParameter("it takes one policy, and no data.", param_hint="--env-suite")
    return evaluation.score_suite(policies[0], env_suite, opponent, setup, options, json=json)


@commands.command()
def battle(
    first: Policy,
    second: Annotated[str, Argument(metavar="POLICY", help="Its opponent.")],
    env: Env = None,
    assignments: EnvAssignments = None,
    episodes: Episodes = None,
    num_envs: NumEnvs = None,
    seed: FirstSeed = 0,
    max_steps: MaxSteps = None,
    record: Record = None,
    gif: Gif = None,
    budget_usd: CapUsd = None,
    device: NetworkDevice = "cpu",
    trust: Trust = False,
    json: Json = False,
    runs_dir: RunsDir = None,
) -> int:
    """Match two policies at a game, from both seats."""
    from coachbox.cli.measure import evaluation
    from coachbox.cli.output import print_note
    from coachbox.trainers.evaluation.comparison.playing import EpisodeOptions
    from coachbox.trainers.policies.model_overrides import ModelOverrides
    from coachbox.trainers.policies.players import PlayerSetup

    overrides = ModelOverrides(budget_usd=budget_usd)
    setup = PlayerSetup(
        "battle", env, assignments or (), device, trust, runs_dir, overrides, print_note
    )
    options = EpisodeOptions(episodes, num_envs, seed, max_steps, record, gif)
    return evaluation.battle(first, second, setup, options, json=json)


@commands.command()
def play(
    env: Annotated[str | None, Option(metavar="ID", help="Default: the agent's own.")] = None,
    mode: Annotated[
        Literal["human", "agent"] | None,
        Option(help="Steer, or watch. Default: watch an --agent, except in a game."),
    ] = None,
    agent: Annotated[str | None, Option(metavar="POLICY", help=POLICY_HELP)] = None,
    opponent: Annotated[
        str | None,
        Option(metavar="POLICY", help="Whom a watched agent meets in a game. Default: itself."),
    ] = None,
    assignments: EnvAssignments = None,
    seed: FirstSeed = 0,
    episodes: Annotated[
        int | None, Option(metavar="N", min=1, help="Without the TUI, end after this many.")
    ] = None,
    record: Record = None,
    budget_usd: CapUsd = None,
    device: NetworkDevice = "cpu",
    trust: Trust = False,
    no_tui: Annotated[
        bool, Option("--no-tui", help="Print lines, and read one action from each line of input.")
    ] = False,
    runs_dir: RunsDir = None,
) -> int:
    """Steer an environment from the keyboard, or watch an agent in it."""
    from coachbox.cli.output import print_note
    from coachbox.cli.play import playing
    from coachbox.trainers.policies.model_overrides import ModelOverrides
    from coachbox.trainers.policies.players import PlayerSetup

    overrides = ModelOverrides(budget_usd=budget_usd)
    setup = PlayerSetup(
        "play", env, assignments or (), device, trust, runs_dir, overrides, print_note
    )
    return playing.play(setup, mode, agent, opponent, seed, episodes, record, no_tui=no_tui)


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
