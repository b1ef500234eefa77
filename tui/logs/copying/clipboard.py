"""Taking text out of a remote terminal."""

import asyncio
import os
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from textual.app import App

from coachbox.runlog.reading.formatting import printable

MOST_BYTES = 74_000
"""In base64 this stays under 100,000 bytes, which is a common limit of terminals."""
_TMUX_SECONDS = 2


async def copy(app: App[object], what: str, text: str) -> tuple[str, bool]:
    """Send text by OSC 52. Returns what can honestly be said, and whether all of it was sent."""
    # A control character in a paste can end the paste, and run what follows it.
    data = printable(text).encode(errors="replace")
    sent = data[:MOST_BYTES].decode(errors="ignore")
    whole, size = len(data) <= MOST_BYTES, len(sent.encode())
    amount = f"{what} ({size:,} bytes)"
    if not whole:
        amount = f"only the first {size:,} of {len(data):,} bytes of {what}"
    if await _through_tmux(sent):
        return f"Sent {amount} to tmux, which passes it on to your terminal.", whole
    app.copy_to_clipboard(sent)
    return f"Sent {amount} to your terminal's clipboard.", whole


async def _through_tmux(text: str) -> bool:
    """By default tmux drops a program's OSC 52, but sends its own when it is asked to."""
    if not os.environ.get("TMUX"):
        return False
    try:
        tmux = await asyncio.create_subprocess_exec(
            "tmux", "load-buffer", "-w", "-", stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL
        )
    except OSError:
        return False
    try:
        await asyncio.wait_for(tmux.communicate(text.encode()), _TMUX_SECONDS)
    except TimeoutError:
        with suppress(ProcessLookupError):
            tmux.kill()
    return tmux.returncode == 0
