"""The commands that list, compare, export, remove and check."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option, Typer

from coachbox.cli.commands import flags

commands = Typer()


@commands.command()
def export(
    run: flags.Run,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: export/ in the run.")] = None,
    onnx: Annotated[bool, Option("--onnx", help="Also write the network as policy.onnx.")] = False,
    trust: flags.Trust = False,
    json: Annotated[bool, Option("--json", help="Print the files as one JSON line.")] = False,
    runs_dir: flags.RunsDir = None,
) -> int:
    """Write a run's policy, test examples, metrics and ratings."""
    from coachbox.cli.output import Output, print_note
    from coachbox.runlog import find_run
    from coachbox.runlog.hints import short_path
    from coachbox.trainers.devices import start_jax
    from coachbox.trainers.export import export_run

    found, output = find_run(run, runs_dir), Output(json=json)
    if onnx:
        start_jax("cpu", print_note)  # The run may be using the GPU.
    folder, files, results = export_run(found, out, print_note, onnx=onnx, trust=trust)
    if json:
        line = {"run_dir": str(found.path), "export_dir": str(folder)}
        output.record(line | {"files": [file.name for file in files]} | results)
    else:
        output.table([(short_path(folder / file.name), file.holds) for file in files])
    return 0


@commands.command()
def runs(
    json: Annotated[bool, Option("--json", help="Print one JSON line for each run.")] = False,
    runs_dir: flags.RunsDir = None,
) -> int:
    """List the runs, with their cost and disk use."""
    from coachbox.cli.reports import listing

    return listing.runs(runs_dir, json=json)


@commands.command()
def compare(
    policies: flags.Policies,
    stored: Annotated[
        bool, Option("--stored", help="Only print what the runs have stored, and measure nothing.")
    ] = False,
    episodes: flags.Episodes = None,
    seed: Annotated[
        int | None, Option(metavar="N", min=0, help="Episode i gets seed N + i. Default: 0.")
    ] = None,
    env: flags.Env = None,
    assignments: flags.EnvAssignments = None,
    opponent: flags.Opponent = None,
    dataset: flags.Dataset = None,
    metric: flags.Metric = None,
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    budget_usd: flags.CapUsd = None,
    budget_tokens: flags.CapTokens = None,
    device: flags.NetworkDevice = "cpu",
    trust: flags.Trust = False,
    json: Annotated[bool, Option("--json", help="A JSON line for each config or policy.")] = False,
    form: Annotated[
        Literal["text", "csv", "markdown", "latex"],
        Option("--format", case_sensitive=False, help="Of the stored scores' statistics."),
    ] = "text",
    runs_dir: flags.RunsDir = None,
) -> int:
    """Tabulate runs with seeds grouped, and measure unlike policies on the same seeds.

    It measures runs of different trainers, anything that is not a run, and whenever a flag says
    how to measure.
    """
    from coachbox.cli.output import Output, print_note
    from coachbox.cli.reports.comparison import print_comparison
    from coachbox.runlog.storage.sweeps import with_runs_of_sweeps
    from coachbox.trainers.evaluation.run_groups import are_unlike, runs_among

    choices = (episodes, seed, env, assignments or None, opponent, dataset, metric)
    spending = (model, base_url, budget_usd, budget_tokens)
    asked = any(flag is not None for flag in (*choices, *spending))
    if json and form != "text":
        raise BadParameter("give either --json or --format.")
    if (stored or form != "text") and asked:
        flag = "--stored" if stored else "--format"
        raise BadParameter("it measures nothing, so takes no flag for that.", param_hint=flag)
    policies, stored = with_runs_of_sweeps(policies, runs_dir), stored or form != "text"
    runs = runs_among(policies, runs_dir, only=stored)
    alike_runs = runs.keys() == set(policies) and not are_unlike(runs.values())
    if stored or (alike_runs and not asked):
        print_comparison(runs.values(), Output(json=json), form)
        if len({run.path.resolve() for run in runs.values()}) > 1:
            print_note("These are stored scores. --episodes N measures all on the same seeds.")
        return 0

    from coachbox.cli.measure import measuring
    from coachbox.trainers.evaluation.comparison.comparison import EvalOptions
    from coachbox.trainers.policies.model_overrides import ModelOverrides
    from coachbox.trainers.policies.players import PlayerSetup

    overrides = ModelOverrides(*spending)
    setup = PlayerSetup(
        "compare it", env, assignments or (), device, trust, runs_dir, overrides, print_note
    )
    options = EvalOptions(episodes, seed or 0, opponent, dataset, metric)
    return measuring.compare(policies, runs, setup, options, asked=asked, json=json)


@commands.command()
def plot(
    runs: flags.Runs,
    out: Annotated[Path, Option(metavar="FILE", help="A .png, .svg or .pdf file.")],
    metric: Annotated[
        str | None, Option(metavar="TAG", help="Default: the runs' first chart.")
    ] = None,
    x: Annotated[
        Literal["steps", "time", "dollars"], Option("--x", help="The horizontal axis.")
    ] = "steps",
    smooth: Annotated[
        int, Option(metavar="N", min=1, help="Average each run's last N points.")
    ] = 1,
    labels: Annotated[
        list[str] | None,
        Option("--label", metavar="TEXT", help="In place of the legend's own. One for each line."),
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="Default: the task.")] = None,
    runs_dir: flags.RunsDir = None,
) -> int:
    """Draw each setting's curve: the interquartile mean of its seeds, with a 95% band."""
    from coachbox.cli.output import Output, print_note
    from coachbox.runlog.storage.sweeps import find_runs
    from coachbox.trainers.sweeps.figure import PlotOptions, plot_runs

    options = PlotOptions(metric, x, smooth, labels or (), title)
    plot_runs(find_runs(runs, runs_dir), out.expanduser(), options, print_note)
    Output().line(f"Wrote {out}")
    return 0


@commands.command()
def tag(
    runs: flags.Runs,
    add: Annotated[str, Option(metavar="A,B", help="Tags to add.")] = "",
    remove: Annotated[str, Option(metavar="A,B", help="Tags to remove.")] = "",
    note: Annotated[str | None, Option(metavar="TEXT", help="Replaces the note.")] = None,
    runs_dir: flags.RunsDir = None,
) -> int:
    """Change and print runs' tags and notes."""
    from coachbox.cli.output import Output
    from coachbox.runlog.storage.notes import change_notes, read_notes, tags_in
    from coachbox.runlog.storage.sweeps import find_runs

    found = find_runs(runs, runs_dir)
    for run in found if add or remove or note is not None else ():
        change_notes(run, tags_in(add), tags_in(remove), note)
    notes = zip(found, map(read_notes, found), strict=True)
    Output().table([(run.name, ",".join(one.tags), one.note) for run, one in notes])
    return 0


@commands.command()
def track(
    runs: flags.Runs,
    to: Annotated[
        Literal["wandb", "mlflow"] | None, Option(help="Default: as each run's `track` says.")
    ] = None,
    again: Annotated[bool, Option("--again", help="Send each whole, as a new run.")] = False,
    runs_dir: flags.RunsDir = None,
) -> int:
    """Send W&B or MLflow what they lack of runs, as after an outage."""
    from coachbox.cli.output import Output, print_error
    from coachbox.runlog.storage.sweeps import find_runs
    from coachbox.trainers.tracking.launch import require_trackers
    from coachbox.trainers.tracking.mirror import mirror

    for run in find_runs(runs, runs_dir):
        stored = run.read_config().get("track") or ()
        if not (names := [to] if to else [one for one in ("wandb", "mlflow") if one in stored]):
            raise BadParameter(f"{run.name} has no tracker, so name one.", param_hint="--to")
        require_trackers(names)
        for name in names:
            if not mirror(run, name, print_error, again=again):
                return 2
            Output().line(f"{name} has all of {run.name}")
    return 0


@commands.command("rm")
def remove(runs: flags.Runs, yes: flags.Yes = False, runs_dir: flags.RunsDir = None) -> int:
    """Delete runs that are not live."""
    from coachbox.cli.reports import removal

    return removal.remove(runs, runs_dir, yes=yes)


@commands.command()
def presets(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Print this preset.")] = None,
) -> int:
    """List the built-in configs, or print one."""
    from coachbox.cli.output import Output
    from coachbox.configs import ConfigError
    from coachbox.configs.presets import describe_preset, preset_files
    from coachbox.configs.suggestions import one_of

    files, output = preset_files(), Output()
    if name is None:
        output.table([(name, describe_preset(path)) for name, path in files.items()])
    elif name in files:
        output.line(files[name].read_text(encoding="utf-8").rstrip("\n"))
    else:
        raise ConfigError(f"The preset {one_of(name, files)}")
    return 0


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
    database: Annotated[
        Path | None,
        Option(metavar="FILE", help="Check the deck for the full game, against this cards.cdb."),
    ] = None,
    json: Annotated[bool, Option("--json", help="One JSON line for each card, or deck.")] = False,
) -> int:
    """List the cards that a duel supports, or check a deck."""
    from coachbox.cli.reports import cards

    return cards.cards(words or (), deck, database, json=json)


@commands.command()
def doctor(
    model: Annotated[str | None, Option(metavar="NAME", help="Try only this model.")] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="Try only this server.")] = None,
    offline: Annotated[bool, Option("--offline", help="Contact no endpoint.")] = False,
    json: Annotated[bool, Option("--json", help="Print one JSON line for each finding.")] = False,
    runs_dir: flags.RunsDir = None,
) -> int:
    """Check the devices, keys, endpoints, terminal and session."""
    from coachbox.cli.doctor import checkup

    return checkup.doctor(model, base_url, runs_dir, offline=offline, json=json)
