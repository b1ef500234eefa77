import pytest

from coachbox.configs.schemas.chain import ChainConfig
from coachbox.llm import MemoryAccount
from coachbox.runlog import RunError
from coachbox.trainers.host import train
from coachbox.trainers.textgrad import load_chain


def test_a_chain_is_loaded_by_its_runs_name_and_charges_the_given_account():
    sizes = {"num_iterations": 1, "evidence_episodes": 1, "validation_size": 2, "test_size": 2}
    agents = {"solver": "Answer.", "checker": "Check."}
    config = ChainConfig(model="mock", dataset="capitals", metric="exact", agents=agents, **sizes)
    assert train(config, run_name="pair").status == "finished"

    with load_chain("pair", account=(account := MemoryAccount())) as chain:
        assert chain.texts == agents
        assert chain.answer("The capital of Peru?") == "The mock model has no answer."
    assert account.total.llm_calls == 2
    with pytest.raises(RunError, match="Did you mean pair"):
        load_chain("pairs")
