"""Every command and flag. Each command imports its work late, so that `--help` is instant."""

import gc
import os
import sys
import time
from pathlib import Path
from typing import Annotated, Literal, NoReturn

import typer
from typer import Argument, Option

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
_STARTED = time.time()

Run = Annotated[str, Argument(metavar="RUN", help="A run's name, or its directory.")]
RunsDir = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where runs live. Default: $COACHBOX_RUNS_DIR, else ./runs."),
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting. Keys may be dotted. Repeatable."),
]
TotalTimesteps = Annotated[str | None, Option(metavar="N", help="Steps to train for in all.")]
Device = Annotated[
    str | None,
    Option(metavar="cpu|gpu[:N]", help="Default: the first GPU that JAX can use, else the CPU."),
]
MaxTime = Annotated[
    str | None,
    Option(metavar="DURATION", help="Save and stop after this long: 90s, 45m, 1h30m, 01:30:00."),
]
Model = Annotated[
    str | None, Option(metavar="NAME", help="The language model. `coachbox models` lists some.")
]
BaseUrl = Annotated[
    str | None, Option(metavar="URL", help="An OpenAI-compatible server that has the model.")
]
BudgetUsd = Annotated[
    str | None, Option(metavar="X", help="A hard cap on the whole run's cost, in US dollars.")
]
NoTui = Annotated[bool, Option("--no-tui", help="Train in the foreground, and print progress.")]
Json = Annotated[bool, Option("--json", help="Print only JSON lines. The last is the summary.")]
Trust = Annotated[
    bool, Option("--trust", help="Run the Python code that someone else's run refers to.")
]
_POLICY_HELP = "A run, a checkpoint file, `random`, `greedy` or `rule`."
Policy = Annotated[str, Argument(metavar="POLICY", help=_POLICY_HELP)]
Env = Annotated[str | None, Option(metavar="ID", help="Default: the policy's own.")]
EnvAssignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting of the environment."),
]
Episodes = Annotated[
    int | None, Option(metavar="N", min=1, help="Episodes to play. Default: 100, or 1024 games.")
]
NumEnvs = Annotated[
    int | None, Option(metavar="N", min=1, help="Played at a time. Default: 16, or 64 games.")
]
FirstSeed = Annotated[int, Option(metavar="N", min=0, help="Episode i gets seed N + i.")]
MaxSteps = Annotated[
    int | None, Option(metavar="N", min=1, help="Cut off an episode this long. Default: 30000.")
]
Record = Annotated[
    Path | None, Option(metavar="DIR", help="Write each episode's seed and actions here.")
]
Gif = Annotated[Path | None, Option(metavar="FILE", help="Film the first episode.")]
NetworkDevice = Annotated[str, Option(metavar="cpu|gpu[:N]", help="Where a network runs.")]


@app.callback(invoke_without_command=True)
def coachbox(
    context: typer.Context,
    runs_dir: RunsDir = None,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Train agents from a terminal, in runs that outlive it.

    To begin: coachbox train pistonball-ppo
    """
    if runs_dir and context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"runs_dir": runs_dir}}
    if version:
        from importlib.metadata import version as version_of

        print(f"coachbox {version_of('coachbox')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


@app.command()
def train(
    config: Annotated[
        str, Argument(metavar="CONFIG", help="A preset's name, or a YAML, JSON or Python file.")
    ],
    assignments: Assignments = None,
    seed: Annotated[str | None, Option(metavar="N", help="Seeds everything random.")] = None,
    run_name: Annotated[str | None, Option(metavar="NAME", help="Default: CONFIG-seedN.")] = None,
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
    """Start a run, and watch it in the TUI."""
    from coachbox.cli import training
    from coachbox.cli.overrides import Overrides

    flags = {
        "seed": seed,
        "total_timesteps": total_timesteps,
        "device": device,
        "budget_usd": budget_usd,
    }
    overrides = Overrides(assignments or (), flags, model, base_url)
    launch = training.Launch.from_flags(no_tui, json, max_time, _STARTED)
    return training.train(config, overrides, run_name, resume_if_exists, runs_dir, launch)


@app.command()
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


@app.command()
def pause(run: Run, runs_dir: RunsDir = None) -> int:
    """Save a run, and hold it in memory."""
    from coachbox.cli import steering

    return steering.pause(run, runs_dir)


@app.command()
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
    from coachbox.cli import training
    from coachbox.cli.overrides import Overrides

    flags = {"total_timesteps": total_timesteps, "device": device, "budget_usd": budget_usd}
    overrides = Overrides(assignments or (), flags, model, base_url)
    launch = training.Launch.from_flags(no_tui, json, max_time, _STARTED)
    return training.resume(run, overrides, runs_dir, launch, trust=trust)


@app.command()
def stop(run: Run, runs_dir: RunsDir = None) -> int:
    """Save a run, and end its process."""
    from coachbox.cli import steering

    return steering.stop(run, runs_dir)


@app.command("eval")
def evaluate(
    policy: Policy,
    env: Env = None,
    env_suite: Annotated[
        str | None, Option(metavar="NAME", help="Play each variant of a suite: navigation.")
    ] = None,
    opponent: Annotated[
        str | None,
        Option(metavar="POLICY", help="In a game: `random` (the default), `greedy` or any other."),
    ] = None,
    assignments: EnvAssignments = None,
    episodes: Episodes = None,
    num_envs: NumEnvs = None,
    seed: FirstSeed = 0,
    max_steps: MaxSteps = None,
    record: Record = None,
    gif: Gif = None,
    device: NetworkDevice = "cpu",
    trust: Trust = False,
    json: Json = False,
    runs_dir: RunsDir = None,
) -> int:
    """Score a policy on the original environment."""
    from coachbox.cli import evaluation
    from coachbox.cli.players import Setup

    setup = Setup("evaluate it", env, assignments or (), device, trust, runs_dir)
    trial = evaluation.Trial(episodes, num_envs, seed, max_steps, record, gif)
    if env_suite is not None:
        return evaluation.score_suite(policy, env_suite, opponent, setup, trial, json=json)
    return evaluation.score(policy, opponent, setup, trial, json=json)


@app.command()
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
    device: NetworkDevice = "cpu",
    trust: Trust = False,
    json: Json = False,
    runs_dir: RunsDir = None,
) -> int:
    """Match two policies at a game, from both seats."""
    from coachbox.cli import evaluation
    from coachbox.cli.players import Setup

    setup = Setup("battle", env, assignments or (), device, trust, runs_dir)
    trial = evaluation.Trial(episodes, num_envs, seed, max_steps, record, gif)
    return evaluation.battle(first, second, setup, trial, json=json)


@app.command()
def play(
    env: Annotated[str | None, Option(metavar="ID", help="Default: the agent's own.")] = None,
    mode: Annotated[
        Literal["human", "agent"] | None,
        Option(help="Steer, or watch. Default: watch an --agent, except in a game."),
    ] = None,
    agent: Annotated[str | None, Option(metavar="POLICY", help=_POLICY_HELP)] = None,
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
    device: NetworkDevice = "cpu",
    trust: Trust = False,
    no_tui: Annotated[
        bool, Option("--no-tui", help="Print lines, and read one action from each line of input.")
    ] = False,
    runs_dir: RunsDir = None,
) -> int:
    """Steer an environment from the keyboard, or watch an agent in it."""
    from coachbox.cli import playing
    from coachbox.cli.players import Setup

    setup = Setup("play", env, assignments or (), device, trust, runs_dir)
    return playing.play(setup, mode, agent, opponent, seed, episodes, record, no_tui=no_tui)


@app.command()
def replay(
    file: Annotated[Path, Argument(metavar="FILE", help="A record, as --record writes it.")],
    trust: Annotated[
        bool, Option("--trust", help="Run the Python code that the record refers to.")
    ] = False,
    no_tui: Annotated[bool, Option("--no-tui", help="Print what happened.")] = False,
    json: Annotated[bool, Option("--json", help="Print only a summary, as one JSON line.")] = False,
) -> int:
    """Step through a recorded episode, and check that it ends as recorded."""
    from coachbox.cli import replaying

    return replaying.replay(file, trust=trust, no_tui=no_tui, json=json)


@app.command()
def export(
    run: Run,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: export/ in the run.")] = None,
    json: Annotated[bool, Option("--json", help="Print the files as one JSON line.")] = False,
    runs_dir: RunsDir = None,
) -> int:
    """Write a run's best policy, its metrics as CSV, and its ratings."""
    from coachbox.cli import export

    return export.export(run, runs_dir, out, json=json)


@app.command()
def runs(
    json: Annotated[bool, Option("--json", help="Print one JSON line for each run.")] = False,
    runs_dir: RunsDir = None,
) -> int:
    """List the runs."""
    from coachbox.cli import listing

    return listing.runs(runs_dir, json=json)


@app.command()
def presets(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Print this preset.")] = None,
) -> int:
    """List the built-in configs, or print one."""
    from coachbox.cli import listing

    return listing.presets(name)


@app.command()
def models(
    json: Annotated[bool, Option("--json", help="Print one JSON line for each model.")] = False,
) -> int:
    """List the built-in language models, and which are ready."""
    from coachbox.cli import models

    return models.models(json=json)


@app.command()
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


def main() -> NoReturn:
    """Run the command line, and exit with the code of the contract."""
    try:
        exit_code = app(prog_name="coachbox", standalone_mode=False)
        gc.freeze()  # Or Python would spend a second collecting JAX's objects on its way out.
        sys.exit(exit_code)
    except typer.TyperException as error:  # Typer's own code for these is 2, which is taken.
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "coachbox"
        print(f"Error: {error.format_message()}\nSee `{command} --help`.", file=sys.stderr)
        sys.exit(1)
    except Exception as error:
        from coachbox.cli.output import print_error
        from coachbox.trainers.errors import exit_code_of, explain

        if os.environ.get("COACHBOX_DEBUG"):
            raise
        print_error(explain(error))
        sys.exit(exit_code_of(error))
