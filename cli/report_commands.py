"""The commands that list, compare, export, remove and check."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from coachbox.cli.flags import Run, Runs, RunsDir, Yes

commands = Typer()


@commands.command()
def export(
    run: Run,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: export/ in the run.")] = None,
    json: Annotated[bool, Option("--json", help="Print the files as one JSON line.")] = False,
    runs_dir: RunsDir = None,
) -> int:
    """Write a run's best policy, its metrics as CSV, and its ratings."""
    from coachbox.cli import export

    return export.export(run, runs_dir, out, json=json)


@commands.command()
def runs(
    json: Annotated[bool, Option("--json", help="Print one JSON line for each run.")] = False,
    runs_dir: RunsDir = None,
) -> int:
    """List the runs, with their cost and disk use."""
    from coachbox.cli import listing

    return listing.runs(runs_dir, json=json)


@commands.command()
def compare(
    runs: Runs,
    json: Annotated[bool, Option("--json", help="Print one JSON line for each config.")] = False,
    runs_dir: RunsDir = None,
) -> int:
    """Tabulate runs by the settings that differ, with seeds grouped."""
    from coachbox.cli import comparison

    return comparison.compare(runs, runs_dir, json=json)


@commands.command("rm")
def remove(
    runs: Runs,
    yes: Yes = False,
    runs_dir: RunsDir = None,
) -> int:
    """Delete runs that are not live."""
    from coachbox.cli import removal

    return removal.remove(runs, runs_dir, yes=yes)


@commands.command()
def presets(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Print this preset.")] = None,
) -> int:
    """List the built-in configs, or print one."""
    from coachbox.cli import listing

    return listing.presets(name)


@commands.command()
def models(
    json: Annotated[bool, Option("--json", help="Print one JSON line for each model.")] = False,
) -> int:
    """List the built-in language models, and which are ready."""
    from coachbox.cli import models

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
    from coachbox.cli import cards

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
    from coachbox.cli import doctor

    return doctor.doctor(model, base_url, runs_dir, offline=offline, json=json)
