"""The command that serves a run's ratings to a browser."""

from typing import Annotated

from typer import Option, Typer

from coachbox.cli.commands.flags import Run, RunsDir

commands = Typer()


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
