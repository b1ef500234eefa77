"""Reading keys, with no wait after Escape."""

import os
from codecs import getincrementaldecoder
from select import select

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

_TICK_SECONDS = 0.1
_SEQUENCE_SECONDS = 0.01
"""How long the rest of an arrow key may lag behind its first byte. It is tmux's default."""
_ESCAPE, _ESCAPE_IN_FULL = "\x1b", "\x1b[27u"


class PromptEscapeDriver(LinuxDriver):
    """Textual takes a tenth of a second to believe a lone Escape, which closes every screen."""

    def run_input_thread(self) -> None:
        parser, decode = XTermParser(self._debug), getincrementaldecoder("utf-8")("replace").decode
        while not self.exit_event.is_set():
            if self._has_input(_TICK_SECONDS):
                if not (data := os.read(self.fileno, 4096)):
                    return
                text = decode(data)
                if text == _ESCAPE and not self._has_input(_SEQUENCE_SECONDS):
                    text = _ESCAPE_IN_FULL
                for event in parser.feed(text) if text else ():
                    self.process_message(event)
            for event in parser.tick():
                self.process_message(event)

    def _has_input(self, seconds: float) -> bool:
        return bool(select([self.fileno], [], [], seconds)[0])
