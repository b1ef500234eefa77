import pytest

from coachbox.configs import load_config
from coachbox.runlog import RunDirectory, RunError
from coachbox.trainers.host.launch.checks import requeued


def config_with(*assignments):
    return load_config("chain-textgrad", ["model=mock", "llm_config.timeout=600", *assignments])


def test_a_requeue_may_change_a_models_retries_and_names_any_other_key(tmp_path):
    stored = config_with("llm_config.max_retries=6").to_dict()
    run = RunDirectory.create(tmp_path, "old", "textgrad", stored, {})
    assert requeued(run, config_with()).llm_config.max_retries is None
    with pytest.raises(RunError, match=r"started with llm_config\.timeout 600\S*, not 5"):
        requeued(run, config_with("llm_config.timeout=5"))
