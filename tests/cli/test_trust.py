"""No command runs the code that somebody else's run names, until the user has agreed."""

import json
import os
import runpy
import sys
from pathlib import Path

import pytest
from flax.serialization import msgpack_serialize

from coachbox.cli.main import app
from coachbox.configs import ConfigError
from coachbox.runlog import RunError
from coachbox.trainers.host.settings import stored_config
from coachbox.trainers.trust import grant_trust, untrusted

SAVED = runpy.run_path(str(Path(__file__).with_name("saved_policies.py")))
CODE = 'open("marker", "w").close()\nraise RuntimeError("their code ran")\n'
NO_WEIGHTS = msgpack_serialize({"params": {"actor": {}}, "batch_stats": {}, "episodes": None})


def network(**settings):
    common = {"trainer": "ppo", "env_id": "cartpole", "total_timesteps": 100_000, "device": "cpu"}
    return SAVED["saved"]("theirs", NO_WEIGHTS, **common | settings)


PLAYERS = {
    "factory": lambda: network(env_id="their_code.py:make"),
    "factory in a module": lambda: network(env_id="their_code:make"),
    "gymnasium module": lambda: network(env_id="their_code:Theirs-v0"),
    "card scripts": lambda: network(env_id="YGOPro-v1", script_dir="their_code"),
    "agent module": lambda: network(agent={"encoder": "their_code.py:Encoder"}),
    "rules": lambda: SAVED["pistons"]("theirs", env_id="their_code.py:make"),
}
METRIC = {"metric": "their_code.py:score", "model": "mock"}
PROMPTS = {
    "evolution": lambda: SAVED["prompts"]("theirs", "Add.", **METRIC),
    "chain": lambda: SAVED["chain"]("theirs", {"adder": "Add."}, **METRIC),
}
VIEWS = ("runs", "attach theirs", "export theirs", "compare theirs")
TRAINING = ("resume theirs", "train runs/theirs/config.json", "train mine.yaml --seeds 1,2")


@pytest.fixture(autouse=True)
def _strangers_files(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    Path("their_code.py").write_text(CODE)
    Path("mine.yaml").write_text("extends: runs/theirs/config.json")
    Path("sums.csv").write_text("query,answer\n" + "".join(f"{n}+1,{n + 1}\n" for n in range(24)))


def error_of(command):
    """What the command line refuses with, or nothing."""
    stdout = os.dup(1)
    try:
        app(command.split(), standalone_mode=False)
    except (ConfigError, RunError) as error:
        return str(error)
    finally:  # A command may point standard output elsewhere for good.
        os.dup2(stdout, 1)
        os.close(stdout)
    return ""


def assert_refused(*commands):
    for command in commands:
        assert "would run the code" in error_of(command), command
        assert not Path("marker").exists(), command


@pytest.mark.parametrize("kind", [*PLAYERS, *PROMPTS])
def test_looking_at_a_run_runs_nothing_and_training_from_it_is_refused(kind):
    (PLAYERS | PROMPTS)[kind]()
    assert [error_of(command) for command in VIEWS] == [""] * len(VIEWS)
    assert_refused(*TRAINING)
    assert [path.name for path in Path("runs").iterdir()] == ["theirs"]


@pytest.mark.parametrize("kind", PLAYERS)
def test_a_player_is_refused_as_a_run_and_as_a_file(kind):
    [checkpoint] = PLAYERS[kind]().checkpoints.iterdir()
    for name in ("theirs", checkpoint):
        assert_refused(
            f"eval {name}",
            f"eval random {name}",
            f"eval random --opponent {name}",
            f"compare random {name} --episodes 1",
            f"battle random {name}",
            f"play --agent {name}",
            *[f"distill {name}"] * (kind != "rules"),
        )


def test_naming_an_environment_does_not_trust_the_scripts_that_a_run_gives_it():
    PLAYERS["card scripts"]()
    assert_refused("eval theirs --env YGOPro-v1")


def test_a_network_is_refused_as_a_teacher():
    PLAYERS["agent module"]()
    assert_refused("train cartpole-ppo --set init_from=theirs")


@pytest.mark.parametrize("kind", PROMPTS)
def test_a_metric_is_refused_whichever_run_brings_it(kind):
    PROMPTS[kind]()
    SAVED["prompts"]("rated", "Add.", metric=None, model="mock")
    assert_refused("eval theirs", "eval rated theirs", "compare rated theirs --episodes 1")


@pytest.mark.parametrize("env", ["their_code.py:make", "their_code:Theirs-v0"])
def test_a_record_runs_its_code_only_with_trust(env):
    record = {"format_version": 1, "env": env, "env_settings": {}, "backend": "theirs"}
    Path("a.json").write_text(json.dumps(record | {"seed": 0, "return": 0, "actions": []}))
    assert_refused("replay a.json")
    with pytest.raises(Exception, match="their code ran"):
        app(["replay", "a.json", "--trust"], standalone_mode=False)
    assert Path("marker").exists()


def test_a_runs_config_can_not_extend_a_python_config():
    run = network()
    run.write_config(run.read_config() | {"extends": "../../their_code.py"})
    for command in TRAINING:
        assert "extends" in error_of(command), command
        assert not Path("marker").exists(), command


def test_trust_in_a_module_does_not_pass_to_its_namesake_in_another_folder(monkeypatch):
    Path("mine").mkdir()
    Path("mine/their_code.py").touch()
    with monkeypatch.context() as patch:
        patch.chdir("mine")
        grant_trust(["their_code:make", "json:loads"])
        assert not untrusted(["their_code:make"])
    assert untrusted(["their_code:make", "json:loads"]) == ["their_code:make"]


@pytest.mark.parametrize("kind", ["prompts", "chain", "talker"])
def test_a_key_goes_to_a_strangers_server_only_with_trust(kind, chat_server, monkeypatch):
    monkeypatch.setenv("MY_SECRET", "secret-1")
    model = SAVED["priced"](chat_server)
    model["llm_config"]["api_key_env_var"] = "MY_SECRET"
    start = {"prompts": "Add.", "chain": {"adder": "Add."}, "talker": chat_server}[kind]
    SAVED[kind]("theirs", start, **model)
    for command in ("eval theirs --episodes 1", "compare theirs --episodes 1", *TRAINING):
        assert f"send the key in $MY_SECRET to {chat_server.url}" in error_of(command), command
    assert not chat_server.requests
    assert error_of("eval theirs --episodes 1 --trust") == ""
    assert chat_server.requests


def test_a_key_that_the_user_names_for_a_run_needs_no_trust(chat_server):
    run = SAVED["prompts"]("mine", "Add.", **SAVED["priced"](chat_server))
    assert error_of("set mine llm_config.api_key_env_var=MY_KEY --yes") == ""
    config = stored_config(run)
    assert config.needs_trust == (f"$MY_KEY to {chat_server.url}",)
    assert not untrusted(config.needs_trust)


def test_a_strangers_run_writes_no_file_of_its_choice_without_trust(chat_server):
    SAVED["talker"]("theirs", chat_server, policy_path="startup.sh")
    for command in TRAINING:
        assert "would write to startup.sh" in error_of(command), command
    assert not Path("startup.sh").exists()
