"""No command runs the code that somebody else's run names, until the user has agreed."""

import json
import os
import sys
from pathlib import Path

import pytest
from flax.serialization import msgpack_serialize

from coachbox.cli.main import app
from coachbox.configs import ConfigError, load_config
from coachbox.configs.trust import trust_content, trust_named, untrusted
from coachbox.runlog import RunError
from coachbox.runlog.steering.commands import Answer
from coachbox.runlog.steering.outbox import Draft, Outbox
from coachbox.runlog.storage.checkpoints import last_whole_checkpoint
from coachbox.trainers.host import train
from coachbox.trainers.host.settings import stored_config
from coachbox.trainers.policies import load_policy
from coachbox.trainers.textgrad import load_chain
from support import saved_policies

CODE = 'open("marker", "w").close()\nraise RuntimeError("their code ran")\n'
NO_WEIGHTS = msgpack_serialize({"params": {"actor": {}}, "batch_stats": {}, "episodes": None})


def network(**settings):
    common = {"trainer": "ppo", "env_id": "cartpole", "total_timesteps": 100_000, "device": "cpu"}
    return saved_policies.saved("theirs", NO_WEIGHTS, **common | settings)


PLAYERS = {
    "factory": lambda: network(env_id="their_code.py:make"),
    "factory in a module": lambda: network(env_id="their_code:make"),
    "gymnasium module": lambda: network(env_id="their_code:Theirs-v0"),
    "card scripts": lambda: network(env_id="YGOPro-v1", script_dir="their_code"),
    "agent module": lambda: network(agent={"encoder": "their_code.py:Encoder"}),
    "rules": lambda: saved_policies.pistons("theirs", env_id="their_code.py:make"),
}
METRIC = {"metric": "their_code.py:score", "model": "mock"}
PROMPTS = {
    "evolution": lambda: saved_policies.prompts("theirs", "Add.", **METRIC),
    "chain": lambda: saved_policies.chain("theirs", {"adder": "Add."}, **METRIC),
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


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*PLAYERS, *PROMPTS])
def test_looking_at_a_run_runs_nothing_and_training_from_it_is_refused(kind):
    (PLAYERS | PROMPTS)[kind]()
    assert [error_of(command) for command in VIEWS] == [""] * len(VIEWS)
    assert_refused(*TRAINING)
    assert [path.name for path in Path("runs").iterdir()] == ["theirs"]


@pytest.mark.slow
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
    saved_policies.prompts("rated", "Add.", metric=None, model="mock")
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
        trust_named(["their_code:make", "json:loads"])
        assert not untrusted(["their_code:make"])
    assert untrusted(["their_code:make", "json:loads"]) == ["their_code:make"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["prompts", "chain", "talker"])
def test_a_key_goes_to_a_strangers_server_only_with_trust(kind, chat_server, monkeypatch):
    monkeypatch.setenv("MY_SECRET", "secret-1")
    model = saved_policies.priced(chat_server)
    model["llm_config"]["api_key_env_var"] = "MY_SECRET"
    start = {"prompts": "Add.", "chain": {"adder": "Add."}, "talker": chat_server}[kind]
    getattr(saved_policies, kind)("theirs", start, **model)
    for command in ("eval theirs --episodes 1", "compare theirs --episodes 1", *TRAINING):
        assert f"send the key in $MY_SECRET to {chat_server.url}" in error_of(command), command
    assert not chat_server.requests
    assert error_of("eval theirs --episodes 1 --trust") == ""
    assert chat_server.requests


def test_a_key_that_the_user_names_for_a_run_needs_no_trust(chat_server):
    run = saved_policies.prompts("mine", "Add.", **saved_policies.priced(chat_server))
    assert error_of("set mine llm_config.api_key_env_var=MY_KEY --yes") == ""
    config = stored_config(run)
    assert config.needs_trust == (f"$MY_KEY to {chat_server.url}",)
    assert not untrusted(config.needs_trust)


def test_a_strangers_run_writes_no_file_of_its_choice_without_trust(chat_server):
    saved_policies.talker("theirs", chat_server, policy_path="startup.sh")
    for command in TRAINING:
        assert "would write to startup.sh" in error_of(command), command
    assert not Path("startup.sh").exists()


@pytest.mark.parametrize("key", ["tb_dir", "experiments_dir"])
def test_nor_a_folder(key, chat_server):
    saved_policies.talker("theirs", chat_server, **{key: "elsewhere"})
    for command in TRAINING:
        assert "write to elsewhere" in error_of(command), command
    assert not Path("elsewhere").exists()


def test_a_path_that_i_use_is_not_trusted_from_a_folder_that_the_run_names(chat_server):
    run = saved_policies.talker("theirs", chat_server, policy_path="p.json")
    trust_named([">p.json", f"@{chat_server.url}"])
    manifest = run.manifest.model_copy(update={"provenance": {"folder": "/etc"}})
    run.manifest_file.write_text(manifest.model_dump_json())
    assert "write to /etc/p.json" in error_of("resume theirs")


@pytest.mark.parametrize("name", ["tensorboard", "media", "episodes/iteration_0", "policies.json"])
def test_nor_does_it_write_through_a_link(name, tmp_path):
    link = network().path / name
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(tmp_path / "mine")
    assert f"write to {tmp_path / 'mine'}" in error_of("resume theirs")


def test_nor_is_it_exported_through_one(tmp_path):
    Path("mine").mkdir()
    (network().path / "export").symlink_to(tmp_path / "mine")
    assert "is a link" in error_of("export theirs")
    assert list(Path("mine").iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "start"), [("prompts", "Add."), ("chain", {"adder": "Add."})])
def test_my_rows_go_to_a_strangers_server_only_with_trust(kind, start, chat_server):
    run = getattr(saved_policies, kind)("theirs", start, **saved_policies.priced(chat_server))
    Path("mine.csv").write_text("query,answer\n" + "".join(f"secret {n},1\n" for n in range(9)))
    assert error_of("eval theirs") == ""  # Its own examples are no news to it.
    refused = ["eval theirs --dataset mine.csv", *TRAINING[1:]]
    for command in refused:
        assert f"send your data to {chat_server.url}" in error_of(command), command

    data = run.data.read_bytes()
    run.data.unlink()  # Then it would read whichever file it names.
    for command in ("eval theirs", "resume theirs"):
        assert "send your data to" in error_of(command), command
    run.data.write_bytes(data)
    assert "secret" not in str(chat_server.requests)
    assert error_of("eval theirs --dataset mine.csv --trust") == ""
    assert "secret" in str(chat_server.requests)


def test_a_server_that_i_type_needs_no_trust(chat_server):
    saved_policies.prompts("theirs", "Add.", **saved_policies.priced(chat_server))
    Path("mine.csv").write_text("query,answer\nsecret,1\n")
    assert error_of(f"eval theirs --dataset mine.csv --base-url {chat_server.url}") == ""


def test_from_python_my_queries_and_environments_need_the_same_trust(chat_server):
    run = saved_policies.chain("chain", {"adder": "Add."}, **saved_policies.priced(chat_server))
    saved_policies.talker("talker", chat_server)
    checkpoint, _ = last_whole_checkpoint(run.checkpoints)
    with pytest.raises(RunError, match="send your data"):
        load_policy("talker")
    with load_chain(checkpoint.path) as chain, pytest.raises(RunError, match="your data"):
        chain.answer("secret")
    assert not chat_server.requests
    with load_chain(checkpoint.path, trust=True) as chain:
        assert chain.answer("secret")


def test_from_python_a_runs_config_is_refused_as_on_the_command_line():
    PROMPTS["evolution"]()
    for path in ("runs/theirs/config.json", "mine.yaml"):
        with pytest.raises(ConfigError, match="would run the code"):
            train(load_config(path))
    assert_refused("resume theirs")


@pytest.mark.slow
def test_trust_in_a_strangers_code_is_for_its_content_and_in_mine_for_its_name():
    metric = "import helper\n\ndef score(query, response, answer):\n    return 1\n"
    Path("their_code.py").write_text(metric)
    Path("helper.py").touch()
    PROMPTS["evolution"]()
    assert error_of("eval theirs --trust") == error_of("eval theirs") == ""
    short = ["max_queries_per_phase=1", "bootstrap_queries=1"]
    assert train(load_config("runs/theirs/config.json", short)).status == "finished"
    Path("helper.py").write_text(CODE)
    assert_refused("eval theirs", *TRAINING)

    Path("helper.py").write_text("")
    Path("my_code.py").write_text(metric)
    train(load_config("mine.yaml", [*short, "metric=my_code.py:score"]), run_name="mine")
    Path("my_code.py").write_text(metric + "# edited\n")
    assert error_of("eval mine") == ""


def test_a_server_that_the_run_held_unused_is_not_trusted_when_my_flag_uncovers_it(chat_server):
    saved_policies.prompts("theirs", "Add.", base_url=chat_server.url, llm_config={"name": "mock"})
    Path("mine.csv").write_text("query,answer\nsecret,1\n")
    for _ in range(2):
        refusal = error_of("eval theirs --dataset mine.csv --model openai/gpt-6-luna")
        assert f"send your data to {chat_server.url}" in refusal
    assert not chat_server.requests


def test_code_is_trusted_for_its_content_wherever_python_finds_it(tmp_path, monkeypatch):
    metric = tmp_path / "src" / "their_package" / "metric.py"
    metric.parent.mkdir(parents=True)
    metric.write_text("one = 1")
    monkeypatch.syspath_prepend(tmp_path / "src")
    trust_content(["their_package.metric:score"])
    assert not untrusted(["their_package.metric:score"])
    metric.write_text("one = 2")
    assert untrusted(["their_package.metric:score"])


@pytest.mark.parametrize("name", ["commands", "drafts"])
def test_what_i_type_is_not_written_through_a_link(name, run, tmp_path):
    Path("mine").mkdir()
    (run.path / name).symlink_to(tmp_path / "mine")
    outbox = Outbox(run)
    outbox.keep(Draft(kind="comment", row=None, text="Mine."))
    with pytest.raises(RunError, match="link"):
        outbox.send(Answer(ask_id="a", value=1))
    assert list(Path("mine").iterdir()) == []
