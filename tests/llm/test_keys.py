"""A key goes to its own server, and nowhere else."""

import base64
import json
import sys
import traceback
from pathlib import Path

import pytest

from coachbox.llm import ModelError, Request

KEY = "sk-0123456789abcdefghij"
ASK = Request("?", "actor")


def test_nothing_of_openais_reaches_another_server(chat_server, connect, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Token: {KEY}\nAuthorization: Bearer {KEY}")
    connect(name="gpt-6-luna").complete(ASK)
    assert KEY not in str(chat_server.headers)
    assert "authorization" not in chat_server.headers[0]
    connect(api_key_env_var="OPENAI_API_KEY").complete(ASK)
    assert [name for name, value in chat_server.headers[1].items() if KEY in value] == [
        "authorization"
    ]


def test_credentials_in_a_url_are_sent(chat_server, connect):
    connect(base_url=chat_server.url.replace("//", "//me:p%40ss@") + "?key=k").complete(ASK)
    assert (
        chat_server.headers[0]["authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"
    )
    assert chat_server.paths == ["/v1/chat/completions?key=k"]


@pytest.mark.parametrize("echo", [KEY, "sk-01234****ghij", "x" * 285 + KEY])
def test_a_key_that_a_server_echoes_is_hidden(chat_server, connect, caplog, echo):
    chat_server.script = [chat_server.Fault(status, f"Not {echo}") for status in (500, 401)]
    with pytest.raises(ModelError, match="401") as caught:
        connect(api_key=KEY).complete(ASK)
    assert KEY[:7] not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_a_key_pasted_with_a_stray_character_is_not_sent(chat_server, connect):
    with pytest.raises(ModelError, match="characters that no key has"):
        connect(api_key=f"“{KEY}”").complete(ASK)
    assert chat_server.requests == []


def test_a_loopback_server_is_not_sought_through_a_proxy(chat_server, connect, monkeypatch):
    with type(chat_server)() as proxy:
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert connect().complete(ASK).text == "ok"


SMALL = {"trainer": "textgrad", "num_pistons": 4, "max_cycles": 5, "max_concurrency": 1}
SMALL |= {"score_episodes": 2}
IMPORTS = """
from pathlib import Path
from coachbox.configs import load_config
from coachbox.trainers.host import train
from coachbox.trainers.host.launch.serving import create_run, serve_detached, take_run
config = load_config("run.json")
"""
SCRIPTS = {
    "detached": "serve_detached(take_run(create_run(config, Path('runs'), 'keyed')))",
    "python": "train(config, run_name='keyed')",
}


@pytest.mark.parametrize("way", ["foreground", "detached", "python"])
def test_an_inline_key_reaches_the_host_and_no_file(chat_server, shell, until, events_of, way):
    chat_server.reply = lambda body: chat_server.Fault(401, f"Not {KEY}")
    chat_server.script = ["{}"]  # A start that fails outright leaves no files to look into.
    config = SMALL | {"model": "scripted", "base_url": f"{chat_server.url}?token={KEY}"}
    shown = ""
    if way == "foreground":
        Path("run.json").write_text(json.dumps(SMALL | {"model": "mock"}))
        settings = [f"{key}={config[key]}" for key in ("model", "base_url")]
        flags = [word for s in [*settings, f"llm_config.api_key={KEY}"] for word in ("--set", s)]
        done = shell.run("train", "run.json", "--run-name", "keyed", *flags, expect=3)
        shown = done.stdout + done.stderr
    else:
        Path("run.json").write_text(json.dumps(config | {"llm_config": {"api_key": KEY}}))
        assert shell.start("-c", IMPORTS + SCRIPTS[way], program=sys.executable).wait() == 0
    run = shell.open("keyed")
    (ended,) = until(lambda: events_of(run, "ended"))
    assert "Not [hidden]" in ended.summary.reason
    assert (chat_server.headers[0]["authorization"], KEY in chat_server.paths[0]) == (
        f"Bearer {KEY}",
        True,
    )
    stored = [path.read_bytes() for path in run.path.rglob("*") if path.is_file()]
    assert KEY.encode() not in b"".join([shown.encode(), *stored])
