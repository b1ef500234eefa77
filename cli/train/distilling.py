"""`distill`."""

from pathlib import Path

from coachbox.cli.output import print_note
from coachbox.cli.train.training import Launch, host_run
from coachbox.configs import ConfigError
from coachbox.configs.loading.layers import Layer
from coachbox.configs.loading.overrides import Overrides
from coachbox.configs.schemas.distill import HOST_SIZES, DistillConfig
from coachbox.envs.registry import is_jax_env
from coachbox.runlog.storage.directory import runs_folder
from coachbox.trainers.devices import start_jax
from coachbox.trainers.distill.teacher import checked_spec, find_teacher
from coachbox.trainers.host.serving import create_run, take_run
from coachbox.trainers.policies.loading import check_trust, policy_of


def distill(
    name: str,
    overrides: Overrides,
    run_name: str | None,
    runs_dir: Path | None,
    launch: Launch,
    *,
    trust: bool,
) -> int:
    """Start a run that distils another. What can't be distilled leaves no run behind."""
    folder = runs_folder(runs_dir)
    found = find_teacher(name, folder, print_note)
    teacher = policy_of(found, name)
    assert teacher.env
    check_trust(teacher, name, "distill it", trust=trust)

    checkpoint = found.path.absolute()
    # A live run drops its old checkpoints, so it is named by its folder.
    source = checkpoint if Path(name).absolute() == checkpoint else checkpoint.parents[1]
    own = {"trainer": "distill", "teacher": str(source), "teacher_code": list(teacher.code)}
    stem = source.stem if source == checkpoint else source.resolve().name
    layer = Layer(name, teacher.env.to_dict() | own | {"exp_name": f"{stem.lstrip('.-')}-rules"})
    config = overrides.over([layer])
    if not isinstance(config, DistillConfig) or Path(config.teacher) != source:
        raise ConfigError("--set can't change trainer or teacher here. Name the teacher as RUN.")

    # Behind the TUI another process trains, and this one must not hold a GPU.
    start_jax("cpu" if launch.tui else config.device, lambda _: None)
    checked_spec(config.env, teacher)
    if not is_jax_env(config.env):
        config = overrides.over([layer, Layer(name, dict(HOST_SIZES))])
    return host_run(take_run(create_run(config, folder, run_name, [checkpoint])), None, launch)
