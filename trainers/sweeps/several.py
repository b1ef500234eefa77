"""Planning the runs that `train` makes of several configs or seeds."""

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
from coachbox.runlog.storage.directory import NameTakenError, checked_name, is_run
from coachbox.runlog.storage.removal import is_taken, remove_run
from coachbox.trainers.host.launch.checks import has_work_left, requeued, require_models
from coachbox.trainers.host.launch.serving import create_run, default_name, numbered, require_idle
from coachbox.trainers.registry import trainer_spec


@dataclass(frozen=True)
class PlannedRun:
    """One of several runs."""

    config: RunConfig
    inputs: Sequence[Path]
    name: str | None = None
    """None takes the first free name."""
    run: RunDirectory | None = None
    """The run that it continues."""
    finished: bool = False


def plan_runs(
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
    if len(entries) > 1:
        require_independence([entry.config for entry in entries], on_slurm=False)
    return entries


def create_all(entries: Sequence[PlannedRun], folder: Path) -> list[RunDirectory]:
    """Every entry's run. On an error none has been made."""
    runs = []
    with ExitStack() as undo:
        for entry in entries:
            runs.append(entry.run or create_run(entry.config, folder, entry.name, entry.inputs))
            if not entry.run:
                undo.callback(_discard, runs[-1])
        undo.pop_all()
    return runs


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
        require_idle(run)
        config = requeued(run, entry.config)
        finished = not has_work_left(Follower(run), config, warn)
        return replace(entry, config=config, run=run, finished=finished)
    if path:
        raise NameTakenError.at(path)
    require_models(entry.config)
    trainer_spec(entry.config).input_files(entry.config, folder)
    return entry


def require_independence(configs: Sequence[RunConfig], *, on_slurm: bool) -> None:
    """Refuse configs whose runs could not train side by side."""
    if not on_slurm and any(getattr(config, "num_processes", 1) > 1 for config in configs):
        raise ConfigError(
            "A run with num_processes above 1 can be queued only by `sweep --on slurm`. Start it "
            "there, or by itself."
        )
    paths = Counter(getattr(config, "policy_path", None) for config in configs)
    for path, times in paths.items():
        if path and times > 1:
            raise ConfigError(
                f"{times} runs have the policy_path {path}, so each would start from what the "
                "last one wrote there. Give each its own, or add --set policy_path=null."
            )
