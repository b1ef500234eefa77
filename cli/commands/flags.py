"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Run = Annotated[str, Argument(metavar="RUN", help="A run's name, or its directory.")]
Runs = Annotated[
    list[str], Argument(metavar="RUN...", help="Names of runs or sweeps, or their directories.")
]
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
    Option(metavar="cpu|gpu[:N]", help="Default: the least used GPU, else the CPU."),
]
MaxTime = Annotated[
    str | None,
    Option(metavar="DURATION", help="Save and stop after this long: 90s, 45m, 1h30m, 01:30:00."),
]
Model = Annotated[
    str | None,
    Option(metavar="NAME", help="The language model: `mock` for none, or see `coachbox models`."),
]
BaseUrl = Annotated[
    str | None, Option(metavar="URL", help="An OpenAI-compatible server that has the model.")
]
BudgetUsd = Annotated[
    str | None, Option(metavar="X", help="A hard cap on each run's whole cost, in US dollars.")
]
MaxCalls = Annotated[
    str | None, Option(metavar="N", help="A hard cap on each run's model calls, its test included.")
]
NoTui = Annotated[bool, Option("--no-tui", help="Train in the foreground, and print progress.")]
Json = Annotated[bool, Option("--json", help="Print only JSON lines. The last is the summary.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask first.")]
Trust = Annotated[
    bool, Option("--trust", help="Let someone else's run use its code, its server and its paths.")
]
POLICY_HELP = "A run, a checkpoint file, a file of rules, `random`, `greedy` or `rule`."
Policy = Annotated[str, Argument(metavar="POLICY", help=POLICY_HELP)]
Policies = Annotated[list[str], Argument(metavar="POLICY...", help=POLICY_HELP)]
Opponent = Annotated[
    str | None,
    Option(metavar="POLICY", help="In a game: `random` (the default), `greedy` or any other."),
]
Dataset = Annotated[
    str | None, Option(metavar="FILE", help="For prompts. Default: the run's held-out examples.")
]
Metric = Annotated[
    str | None, Option(metavar="NAME", help="For prompts: what scores them. Default: the run's.")
]
CapUsd = Annotated[
    float | None,
    Option(metavar="X", min=0, help="A hard cap on the whole cost, in US dollars. Default: 1."),
]
CapTokens = Annotated[
    int | None, Option(metavar="N", min=0, help="A hard cap on the tokens of all calls.")
]
Env = Annotated[str | None, Option(metavar="ID", help="Default: the policy's own.")]
EnvAssignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting of the environment or the data."),
]
Episodes = Annotated[
    int | None, Option(metavar="N", min=1, help="Default: 100, 1024 games, or every example.")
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
NetworkDevice = Annotated[str, Option(metavar="cpu|gpu[:N]", help="Where a large network runs.")]
