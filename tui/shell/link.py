"""Keeping count of what is sent to the terminal, which may be at the far end of a slow link."""

from time import monotonic

BYTES_PER_SECOND = 24_000
_BUSY_SECONDS, _LONGEST_SECONDS = 0.1, 1.0


class Link:
    """A model of a slow link to the terminal. Animations skip frames while it is busy."""

    _free_at = 0.0

    @property
    def is_busy(self) -> bool:
        return self._free_at > monotonic() + _BUSY_SECONDS

    def carry(self, size: int) -> None:
        """Count bytes as sent. A burst, such as a new screen, counts for a second at most."""
        now = monotonic()
        sent = max(self._free_at, now) + size / BYTES_PER_SECOND
        self._free_at = min(sent, now + _LONGEST_SECONDS)


LINK = Link()
"""The link to this process's terminal."""
