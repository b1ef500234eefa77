"""HTTPS and proxies, on loopback."""

import socket
import socketserver
import ssl
import threading
from contextlib import suppress
from select import select
from urllib.parse import urlsplit

import pytest
import trustme

from coachbox.llm import ModelError, Request

ASK = Request("?", "actor")
BEHIND_A_PROXY = "http://models.localhost/v1"


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    for name in ("all_proxy", "http_proxy", "https_proxy", "no_proxy", "ssl_cert_file"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def secure(chat_server, tmp_path):
    """A server whose certificate is signed by the authority in `authority.pem`."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with type(chat_server)(context) as server:
        yield server


@pytest.fixture
def socks_proxy(chat_server):
    """The URL of a SOCKS5 proxy that takes every connection to `chat_server`."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            near, address = self.request, ("127.0.0.1", urlsplit(chat_server.url).port)
            for granted in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                near.recv(512)
                near.sendall(granted)
            with socket.create_connection(address) as far, suppress(OSError):
                while data := (ready := select([near, far], [], [])[0][0]).recv(65536):
                    (far if ready is near else near).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        yield f"socks5://127.0.0.1:{proxy.server_address[1]}"
        proxy.shutdown()


def test_ssl_cert_file_is_named_and_then_obeyed(secure, connect, monkeypatch, tmp_path):
    with pytest.raises(ModelError, match=r"(?s)certificate verify failed.*SSL_CERT_FILE"):
        connect(base_url=secure.url).complete(ASK)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with pytest.raises(ModelError, match="SSL_CERT_FILE can't be read"):
        connect(base_url=secure.url).complete(ASK)
    assert connect().complete(ASK).text == "ok"
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    assert connect(base_url=secure.url).complete(ASK).text == "ok"


def test_a_socks_proxy_is_used(connect, monkeypatch, socks_proxy):
    monkeypatch.setenv("ALL_PROXY", socks_proxy)
    assert connect(base_url=BEHIND_A_PROXY).complete(ASK).text == "ok"


@pytest.mark.parametrize("scheme", ["socks5", "socks4", "http"])
def test_a_proxy_that_is_of_no_use_is_named_without_its_password(connect, monkeypatch, scheme):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:hunter2@127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(ModelError, match="proxy in ALL_PROXY") as caught:
            connect(base_url=BEHIND_A_PROXY).complete(ASK)
    assert "hunter2" not in str(caught.value)
