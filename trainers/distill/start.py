"""Making the run that distils a trained network."""

from collections.abc import Callable
from pathlib import Path

from coachbox.configs import ConfigError
from coachbox.configs.loading.layers import Layer
from coachbox.configs.loading.overrides import Overrides
from coachbox.configs.schemas.distill import HOST_SIZES, DistillConfig
from coachbox.envs.registry import is_jax_env
from coachbox.runlog.storage.directory import RunDirectory
from coachbox.trainers.devices import start_jax
from coachbox.trainers.distill.teacher import checked_spec, find_teacher
from coachbox.trainers.host.launch.serving import create_run
from coachbox.trainers.policies.loading import check_trust, policy_of
from coachbox.trainers.policies.rules.startup import device_for_rules


def create_distill_run(
    name: str,
    overrides: Overrides,
    runs_dir: Path,
    run_name: str | None,
    warn: Callable[[str], object],
    *,
    trust: bool,
    trains_here: bool,
) -> RunDirectory:
    """Make a run from the teacher with this name. What can't be distilled leaves no run behind."""
    found = find_teacher(name, runs_dir, warn)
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

    # If another process trains, this one must not hold a GPU.
    start_jax(device_for_rules(config.device) if trains_here else "cpu", lambda _: None)
    checked_spec(config.env, teacher)
    if not is_jax_env(config.env):
        config = overrides.over([layer, Layer(name, dict(HOST_SIZES))])
    return create_run(config, runs_dir, run_name, [checkpoint])
