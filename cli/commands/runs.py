"""The commands that start, watch and steer runs."""

import time
from typing import Annotated

from typer import Argument, Option, Typer

from coachbox.cli.commands.flags import (
    Assignments,
    BaseUrl,
    BudgetUsd,
    Device,
    Json,
    MaxTime,
    Model,
    NoTui,
    Run,
    RunsDir,
    TotalTimesteps,
    Trust,
    Yes,
)

Seed = Annotated[str | None, Option(metavar="N", help="Seeds everything random.")]

commands = Typer()
_STARTED = time.time()


@commands.command()
def train(
    configs: Annotated[
        list[str],
        Argument(metavar="CONFIG...", help="Presets' names, or YAML, JSON or Python files."),
    ],
    assignments: Assignments = None,
    seed: Seed = None,
    seeds: Annotated[
        str | None, Option(metavar="1,2,3", help="A run of each config with each seed. Or 1-5.")
    ] = None,
    jobs: Annotated[int, Option(metavar="N", min=1, help="How many runs train at a time.")] = 1,
    run_name: Annotated[
        str | None,
        Option(metavar="NAME", help="Default: CONFIG-seedN. Of several, how each name starts."),
    ] = None,
    total_timesteps: TotalTimesteps = None,
    device: Device = None,
    model: Model = None,
    base_url: BaseUrl = None,
    budget_usd: BudgetUsd = None,
    max_time: MaxTime = None,
    resume_if_exists: Annotated[
        bool, Option("--resume-if-exists", help="Continue the run of this name, if there is one.")
    ] = False,
    no_tui: NoTui = False,
    json: Json = False,
    runs_dir: RunsDir = None,
) -> int:
    """Start a run, or a queue of them, and watch in the TUI."""
    from coachbox.cli.train import sweep, training
    from coachbox.configs.loading.overrides import Overrides

    flags = {
        "seed": seed,
        "total_timesteps": total_timesteps,
        "device": device,
        "budget_usd": budget_usd,
    }
    overrides = Overrides(assignments or (), flags, model, base_url)
    launch = training.Launch.from_flags(no_tui, json, max_time, _STARTED)
    return sweep.train(
        configs, seeds, jobs, overrides, run_name, resume_if_exists, runs_dir, launch
    )


@commands.command()
def distill(
    run: Annotated[str, Argument(metavar="RUN", help="A PPO run, or one of its checkpoints.")],
    assignments: Assignments = None,
    seed: Seed = None,
    run_name: Annotated[
        str | None, Option(metavar="NAME", help="Default: RUN-rules-seedN.")
    ] = None,
    device: Device = None,
    max_time: MaxTime = None,
    trust: Trust = False,
    no_tui: NoTui = False,
    json: Json = False,
    runs_dir: RunsDir = None,
) -> int:
    """Turn a trained network into a few rules, in plain English."""
    from coachbox.cli.train import distilling, training
    from coachbox.configs.loading.overrides import Overrides

    overrides = Overrides(assignments or (), {"seed": seed, "device": device}, None, None)
    launch = training.Launch.from_flags(no_tui, json, max_time, _STARTED)
    return distilling.distill(run, overrides, run_name, runs_dir, launch, trust=trust)


@commands.command()
def attach(
    run: Annotated[
        str | None,
        Argument(metavar="[RUN]", help="Default: the latest live run, or else the latest run."),
    ] = None,
    readonly: Annotated[bool, Option("--readonly", help="Only watch.")] = False,
    no_tui: Annotated[bool, Option("--no-tui", help="Print its history, then follow it.")] = False,
    json: Json = False,
    runs_dir: RunsDir = None,
) -> int:
    """Watch a run, live or finished."""
    from coachbox.cli import watching

    return watching.attach(run, runs_dir, readonly=readonly, no_tui=no_tui, json=json)


@commands.command()
def pause(run: Run, runs_dir: RunsDir = None) -> int:
    """Save a run, and hold it in memory."""
    from coachbox.cli import steering

    return steering.pause(run, runs_dir)


@commands.command()
def resume(
    run: Run,
    assignments: Assignments = None,
    total_timesteps: TotalTimesteps = None,
    device: Device = None,
    model: Model = None,
    base_url: BaseUrl = None,
    budget_usd: BudgetUsd = None,
    max_time: MaxTime = None,
    trust: Trust = False,
    no_tui: NoTui = False,
    json: Json = False,
    runs_dir: RunsDir = None,
) -> int:
    """Continue a paused, stopped or killed run."""
    from coachbox.cli.train import training
    from coachbox.configs.loading.overrides import Overrides

    flags = {"total_timesteps": total_timesteps, "device": device, "budget_usd": budget_usd}
    overrides = Overrides(assignments or (), flags, model, base_url)
    launch = training.Launch.from_flags(no_tui, json, max_time, _STARTED)
    return training.resume(run, overrides, runs_dir, launch, trust=trust)


@commands.command()
def stop(run: Run, runs_dir: RunsDir = None) -> int:
    """Save a run, and end its process."""
    from coachbox.cli import steering

    return steering.stop(run, runs_dir)


@commands.command("set")
def change(
    run: Run,
    assignments: Annotated[
        list[str],
        Argument(metavar="KEY=VALUE...", help="Such as learning_rate=1e-4 or budget_usd=5."),
    ],
    yes: Yes = False,
    runs_dir: RunsDir = None,
) -> int:
    """Change a run's settings, even as it trains."""
    from coachbox.cli import steering

    return steering.change(run, assignments, runs_dir, yes=yes)


@commands.command()
def save(run: Run, runs_dir: RunsDir = None) -> int:
    """Have a live run write a checkpoint now."""
    from coachbox.cli import steering

    return steering.save(run, runs_dir)


@commands.command()
def score(run: Run, runs_dir: RunsDir = None) -> int:
    """Have a live run evaluate its policy now."""
    from coachbox.cli import steering

    return steering.evaluate(run, runs_dir)


@commands.command()
def rate(
    run: Run,
    port: Annotated[
        int | None,
        Option(metavar="N", min=0, max=65535, help="On loopback. Default: 7860, or a free one."),
    ] = None,
    rater: Annotated[
        str | None, Option(metavar="NAME", help="Who is rating. Default: your user name.")
    ] = None,
    runs_dir: RunsDir = None,
) -> int:
    """Rate a run's responses in a browser."""
    from coachbox.cli import rating

    return rating.rate(run, runs_dir, port=port, rater=rater)
