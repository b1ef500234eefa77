"""Planning the runs that `train` makes of several configs or seeds, and queueing them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from coachbox.configs import ConfigError, RunConfig
from coachbox.configs.loading.layers import Layer
from coachbox.configs.loading.loader import file_layers
from coachbox.configs.loading.overrides import Overrides
from coachbox.configs.schemas.llm import LLMRunConfig
from coachbox.runlog import Follower, RunDirectory, RunError
from coachbox.runlog.storage.directory import checked_name, is_run
from coachbox.runlog.storage.removal import is_taken, remove_run
from coachbox.trainers.host.launch.checks import has_work_left, requeued, require_models
from coachbox.trainers.host.launch.serving import create_run, default_name, numbered
from coachbox.trainers.registry import trainer_spec
from coachbox.trainers.sweeps import queue

_MOST_SEEDS = 1000


@dataclass(frozen=True)
class PlannedRun:
    """One run of a sweep."""

    config: RunConfig
    inputs: Sequence[Path]
    name: str | None = None
    """None takes the first free name."""
    run: RunDirectory | None = None
    """The run that it continues."""
    finished: bool = False


def parse_seeds(text: str) -> list[int]:
    """`1,2,3`, or with ranges `1-5,9`."""
    seeds: list[int] = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,10})(?:-(\d{1,10}))?\s*", part)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not span or span[-1] >= 2**32:
            raise ConfigError(f"--seeds: {part!r} is not a seed or a range. Write 1,2,3 or 1-5.")
        if len(seeds) + len(span) > _MOST_SEEDS:
            raise ConfigError(f"--seeds: give at most {_MOST_SEEDS:,} seeds.")
        seeds += span
    for seed, times in Counter(seeds).items():
        if times > 1:
            raise ConfigError(f"--seeds: {seed} is there twice. Give each seed once.")
    return seeds


def plan_sweep(
    sources: Sequence[str],
    seeds: Sequence[int],
    overrides: Overrides,
    run_name: str | None,
    folder: Path,
    *,
    resume: bool,
    warn: Callable[[str], object],
) -> list[PlannedRun]:
    """Plan each config with each seed, and make nothing. Raises if any run could not start."""
    layers = [file_layers(source) for source in sources]
    entries, names = [], set[str]()
    for source, files, own in zip(
        sources, layers, _overrides_for_each(overrides, layers), strict=True
    ):
        with _naming_source(source if len(sources) > 1 else None):
            seeded = [replace(own, flags={**own.flags, "seed": str(seed)}) for seed in seeds]
            configs = [one.for_new_run(source, files) for one in seeded or [own]]
            own.warn_if_unused(configs[0], warn)
            for config in configs:
                entry = PlannedRun(config, [layer.path for layer in files if layer.path])
                if run_name is not None or resume:
                    name = _name(config, run_name, by_config=len(sources) > 1, by_seed=bool(seeds))
                    # Numbered in command order, so that the same command finds the same runs.
                    name = next(one for one in numbered(name) if one not in names)
                    names.add(name)
                    entry = replace(entry, name=checked_name(name))
                entries.append(_checked(entry, folder, warn, resume=resume))
    _require_independence([entry.config for entry in entries])
    return entries


def enqueue_all(
    entries: Sequence[PlannedRun], folder: Path
) -> tuple[list[RunDirectory], list[queue.Job]]:
    """Every run, and a job for each that has work left. On an error nothing has changed."""
    queue.make_room_for(len(entries))
    runs, jobs = [], []
    with ExitStack() as undo:
        for entry in entries:
            run = entry.run
            if run is None:
                run = create_run(entry.config, folder, entry.name, entry.inputs)
                undo.callback(_discard, run)
            runs.append(run)
            if not entry.finished:
                jobs.append(queue.enqueue(run, entry.config if entry.run else None))
                undo.callback(queue.withdraw, jobs[-1])
                runs[-1] = jobs[-1].lock.run  # This one follows a rename.
            for job in jobs:
                job.lock.beat()
        undo.pop_all()
    return runs, jobs


def _discard(run: RunDirectory) -> None:
    with suppress(RunError):
        remove_run(run)


def _overrides_for_each(overrides: Overrides, layers: Sequence[list[Layer]]) -> list[Overrides]:
    """Each config's overrides. Model flags go only to configs that call a model, if any does."""
    flags = {key: value for key, value in overrides.flags.items() if key != "budget_usd"}
    plain = Overrides(overrides.assignments, flags)
    shares = [plain if _calls_no_model(plain, files) else overrides for files in layers]
    return shares if overrides in shares else [overrides] * len(layers)


def _calls_no_model(overrides: Overrides, files: list[Layer]) -> bool:
    with suppress(ConfigError):
        return not isinstance(overrides.over(files), LLMRunConfig)
    return False


@contextmanager
def _naming_source(source: str | None) -> Iterator[None]:
    """Prefix a `ConfigError` with the config that it is about."""
    try:
        yield
    except ConfigError as error:
        if source is None or source in str(error):
            raise
        raise ConfigError(f"{source}: {error}") from None


def _name(config: RunConfig, run_name: str | None, *, by_config: bool, by_seed: bool) -> str:
    if run_name is None:
        return default_name(config)
    name = checked_name(run_name)
    if by_config:
        name += f"-{config.exp_name}"
    return f"{name}-seed{config.seed}" if by_seed else name


def _checked(
    entry: PlannedRun, folder: Path, warn: Callable[[str], object], *, resume: bool
) -> PlannedRun:
    path = folder / entry.name if entry.name and is_taken(folder / entry.name) else None
    if path and resume and is_run(path):
        run = RunDirectory.open(path)
        config = requeued(run, entry.config)
        finished = not has_work_left(Follower(run), config, warn)
        return replace(entry, config=config, run=run, finished=finished)
    if path:
        raise RunError(
            f"{path} exists already. Choose another --run-name, or continue the "
            "runs with --resume-if-exists."
        )
    require_models(entry.config)
    trainer_spec(entry.config).input_files(entry.config, folder)
    return entry


def _require_independence(configs: Sequence[RunConfig]) -> None:
    if len(configs) == 1:
        return
    if any(getattr(config, "num_processes", 1) > 1 for config in configs):
        raise ConfigError("A run with num_processes above 1 can't be queued. Start it by itself.")
    paths = Counter(getattr(config, "policy_path", None) for config in configs)
    for path, times in paths.items():
        if path and times > 1:
            raise ConfigError(
                f"{times} runs have the policy_path {path}, so each would start from what the "
                "last one wrote there. Give each its own, or add --set policy_path=null."
            )
