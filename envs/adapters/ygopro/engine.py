"""Starting ygoenv with the user's cards, scripts and decks, and playing single duels on it."""

import os
import re
import resource
import socket
import subprocess
import sys
import threading
import time
import weakref
import zlib
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, NamedTuple

from numpy.typing import NDArray

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.ygopro import YGOPRO_ID, YGOPro
from coachbox.envs.adapters.ygopro.cards import IN_CHECKOUT, in_checkout, listed_passcodes
from coachbox.envs.adapters.ygopro.decks import to_links
from coachbox.envs.duel.cards.ydk import parse_ydke, write_ydk
from coachbox.envs.errors import EnvError
from coachbox.envs.vector.channel import Channel
from coachbox.envs.vector.worker_process import JOB_SIGNALS

_STEP_SECONDS = 30
_SERVER = "coachbox.envs.adapters.ygopro.server"
_engines = weakref.WeakValueDictionary[str, "YGOProEngine"]()


class AbortError(Exception):
    """The duel's process has died. The message is ygoenv's own reason, if it gave one."""


class Moment(NamedTuple):
    """What ygoenv shows after a step. Once the duel is over, `seen` is blank."""

    seen: dict[str, NDArray[Any]]
    seat: int
    num_options: int
    win_reason: int
    reward: float
    """That of the player who just acted. It is 0 until the end."""


def engine_for(config: YGOPro) -> "YGOProEngine":
    """The engine that this process's environments of these settings share."""
    key = f"{os.getpid()} {config.model_dump_json()}"
    return _engines.get(key) or _engines.setdefault(key, YGOProEngine(config))


class YGOProEngine:
    """A process with one config's cards and decks. It ends when nothing uses it."""

    def __init__(self, config: YGOPro) -> None:
        if not find_spec("ygoenv"):
            raise EnvError(
                f"{YGOPRO_ID} needs ygoenv, which is on no registry: build it from "
                "https://github.com/sbl1996/ygo-agent. Or use env_id: duel (--env duel), which "
                "needs nothing."
            )
        self.database = _found("card_database", config.card_database)
        code_list = _found("code_list_file", config.code_list_file)
        scripts = _found("script_dir", config.script_dir)
        self.passcodes = listed_passcodes(code_list)
        self.decks = [
            own or config.deck or to_links([str(_found("deck", None))])
            for own in (config.deck1, config.deck2)
        ]
        links = sorted({*self.decks[0], *self.decks[1]})
        _require_listed(links, code_list, set(self.passcodes))
        with suppress(ValueError, OSError):  # Each duel holds two files open.
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self._forking = threading.Lock()
        self._control, theirs = socket.socketpair()
        # ygoenv reads `./script`, and takes only files with no comment and no carriage return.
        with theirs, TemporaryDirectory() as folder, TemporaryFile() as output:
            Path(folder, "script").symlink_to(scripts)
            files = {name_of(link): f"{name_of(link)}.ydk" for link in links}
            for link in links:
                Path(folder, files[name_of(link)]).write_text(write_ydk(parse_ydke(link)))
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", _SERVER, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=folder,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": _import_path(), "OPENBLAS_NUM_THREADS": "1"},
            )
            theirs.close()
            weakref.finalize(self, _stop, process, self._control)
            try:
                channel = Channel(self._control)
                channel.send((JOB_SIGNALS, (str(self.database), str(code_list), files)))
                channel.receive()
            except (EOFError, OSError):
                process.wait()
                raise EnvError(
                    f"ygoenv could not load: {_last_words(output).rstrip('.')}. Check its build, "
                    f"and that {self.database} has every card of {code_list}."
                ) from None

    def fork(self, link: socket.socket, output: IO[bytes]) -> None:
        """Have a new process serve one duel on this socket."""
        try:
            with self._forking:
                socket.send_fds(self._control, [b"d"], [link.fileno(), output.fileno()])
        except OSError:
            raise EnvError("ygoenv's process has been killed.") from None


class DuelProcess:
    """One duel, in a process that ends when this is closed."""

    def __init__(self, engine: YGOProEngine) -> None:
        self._output = TemporaryFile()  # noqa: SIM115  It lives as long as the process.
        self._link, theirs = socket.socketpair()
        self._channel = Channel(self._link)
        self.close = weakref.finalize(self, _close, self._link, self._output)
        with theirs:
            engine.fork(theirs, self._output)

    def start(self, options: dict[str, Any], folder: str | None) -> Moment:
        """Deal. `options` are those of `ygoenv.make`, which records into `folder`/replay."""
        self._seconds = options.get("timeout", _STEP_SECONDS)
        # ygoenv would report its own timeout as a win, so that must never come first.
        return self.ask((options | {"timeout": 2 * self._seconds}, self._seconds, folder))

    def ask(self, request: object) -> Moment:
        """Send an option's index. Raises `AbortError`."""
        began = time.monotonic()
        try:
            self._channel.send(request)
            answer = self._channel.receive()
        except (EOFError, OSError):
            if time.monotonic() - began >= self._seconds:
                raise AbortError(f"no answer in {self._seconds} s") from None
            said, reason = _last_words(self._output).partition("what():")[1:]
            raise AbortError(reason.strip() if said else "it crashed") from None
        if isinstance(answer, Exception):
            raise answer
        return Moment(*answer)


def name_of(link: str) -> str:
    """A name for ygoenv that is unique to a deck's cards. Replays show the start of it."""
    readable = re.sub("[^A-Za-z0-9]", "", parse_ydke(link).name)[:32] or "deck"
    return f"{readable}-{zlib.crc32(link.encode()):08x}"


def _found(key: str, given: str | None) -> Path:
    path = Path(given) if given else in_checkout(key)
    kind = "folder" if key in ("script_dir", "deck") else "file"
    if not (path and (path.is_dir() if kind == "folder" else path.is_file())):
        raise ConfigError(
            f"{key}: there is no {kind} {path or 'for it in the checkout of ygoenv'}. "
            f"Set it to ygo-agent's {IN_CHECKOUT[key]}."
        )
    return path.absolute()


def _require_listed(links: list[str], code_list: Path, listed: set[int]) -> None:
    """Refuse cards that the code list lacks, since ygoenv could play no duel with them."""
    problems = [
        f"deck {deck.name or 'link'}: {code_list} lacks "
        f"{', '.join(map(str, sorted(missing)))}. Add them, or choose another deck."
        for deck in map(parse_ydke, links)
        if (missing := {*deck.main, *deck.extra} - listed)
    ]
    if problems:
        raise ConfigError("\n".join(problems))


def _import_path() -> str:
    return os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)


def _last_words(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read().decode(errors="replace").strip().rpartition("\n")[2]


def _close(*held: socket.socket | IO[bytes]) -> None:
    for one in held:
        one.close()


def _stop(process: subprocess.Popen[bytes], control: socket.socket) -> None:
    control.close()
    process.kill()
    process.wait()
