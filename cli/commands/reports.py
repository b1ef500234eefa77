"""The commands that list, compare, export, remove and check."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, Typer

from coachbox.cli.commands.flags import (
    BaseUrl,
    CapTokens,
    CapUsd,
    Dataset,
    Env,
    EnvAssignments,
    Episodes,
    Metric,
    Model,
    NetworkDevice,
    Opponent,
    Policies,
    Run,
    Runs,
    RunsDir,
    Trust,
    Yes,
)

commands = Typer()


@commands.command()
def export(
    run: Run,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: export/ in the run.")] = None,
    json: Annotated[bool, Option("--json", help="Print the files as one JSON line.")] = False,
    runs_dir: RunsDir = None,
) -> int:
    """Write a run's best policy, its metrics as CSV, and its ratings."""
    from coachbox.cli.reports import export

    return export.export(run, runs_dir, out, json=json)


@commands.command()
def runs(
    json: Annotated[bool, Option("--json", help="Print one JSON line for each run.")] = False,
    runs_dir: RunsDir = None,
) -> int:
    """List the runs, with their cost and disk use."""
    from coachbox.cli.reports import listing

    return listing.runs(runs_dir, json=json)


@commands.command()
def compare(
    policies: Policies,
    stored: Annotated[
        bool, Option("--stored", help="Only print what the runs have stored, and measure nothing.")
    ] = False,
    episodes: Episodes = None,
    seed: Annotated[
        int | None, Option(metavar="N", min=0, help="Episode i gets seed N + i. Default: 0.")
    ] = None,
    env: Env = None,
    assignments: EnvAssignments = None,
    opponent: Opponent = None,
    dataset: Dataset = None,
    metric: Metric = None,
    model: Model = None,
    base_url: BaseUrl = None,
    budget_usd: CapUsd = None,
    budget_tokens: CapTokens = None,
    device: NetworkDevice = "cpu",
    trust: Trust = False,
    json: Annotated[bool, Option("--json", help="A JSON line for each config or policy.")] = False,
    runs_dir: RunsDir = None,
) -> int:
    """Tabulate runs with seeds grouped, and measure unlike policies on the same seeds.

    It measures runs of different trainers, anything that is not a run, and whenever a flag says
    how to measure.
    """
    from coachbox.cli.reports import comparison
    from coachbox.trainers.evaluation.run_groups import are_unlike, runs_among

    choices = (episodes, seed, env, assignments or None, opponent, dataset, metric)
    spending = (model, base_url, budget_usd, budget_tokens)
    asked = any(flag is not None for flag in (*choices, *spending))
    if stored and asked:
        raise BadParameter("it measures nothing, so takes no flag for that.", param_hint="--stored")
    runs = runs_among(policies, runs_dir, only=stored)
    needed = asked or any(name not in runs for name in policies)
    if stored or not (needed or are_unlike(runs.values())):
        return comparison.compare(runs.values(), json=json)

    from coachbox.cli.measure import measuring
    from coachbox.cli.output import print_note
    from coachbox.trainers.evaluation.comparison.on_examples import ExampleOptions
    from coachbox.trainers.evaluation.comparison.playing import EpisodeOptions
    from coachbox.trainers.evaluation.comparison.request import EvalRequest
    from coachbox.trainers.policies.model_overrides import ModelOverrides
    from coachbox.trainers.policies.players import PlayerSetup

    setup = PlayerSetup(
        "compare it",
        env,
        assignments or (),
        device,
        trust,
        runs_dir,
        ModelOverrides(*spending),
        print_note,
    )
    options = EpisodeOptions(episodes, seed=seed or 0)
    request = EvalRequest(policies, setup, options, opponent, ExampleOptions(dataset, metric))
    return measuring.compare(request, runs, asked=asked, needed=needed, json=json)


@commands.command("rm")
def remove(
    runs: Runs,
    yes: Yes = False,
    runs_dir: RunsDir = None,
) -> int:
    """Delete runs that are not live."""
    from coachbox.cli.reports import removal

    return removal.remove(runs, runs_dir, yes=yes)


@commands.command()
def presets(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Print this preset.")] = None,
) -> int:
    """List the built-in configs, or print one."""
    from coachbox.cli.reports import listing

    return listing.presets(name)


@commands.command()
def models(
    json: Annotated[bool, Option("--json", help="Print one JSON line for each model.")] = False,
) -> int:
    """List the built-in language models, and which are ready."""
    from coachbox.cli.reports import models

    return models.models(json=json)


@commands.command()
def cards(
    words: Annotated[
        list[str] | None, Argument(metavar="[WORDS]...", help="Only cards with all of these.")
    ] = None,
    deck: Annotated[
        str | None,
        Option("--deck", metavar="DECK", help="Check a built-in deck, .ydk, folder or ydke link."),
    ] = None,
    json: Annotated[bool, Option("--json", help="One JSON line for each card, or deck.")] = False,
) -> int:
    """List the cards that a duel supports, or check a deck."""
    from coachbox.cli.reports import cards

    return cards.cards(words or (), deck, json=json)


@commands.command()
def doctor(
    model: Annotated[str | None, Option(metavar="NAME", help="Try only this model.")] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="Try only this server.")] = None,
    offline: Annotated[bool, Option("--offline", help="Contact no endpoint.")] = False,
    json: Annotated[bool, Option("--json", help="Print one JSON line for each finding.")] = False,
    runs_dir: RunsDir = None,
) -> int:
    """Check the devices, keys, endpoints, terminal and session."""
    from coachbox.cli.doctor import checkup

    return checkup.doctor(model, base_url, runs_dir, offline=offline, json=json)
