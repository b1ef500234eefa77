"""Reading lengths of time. `pandas.Timedelta` misreads `90` and Slurm's `D-HH:MM:SS`."""

import re

from coachbox.configs.errors import ConfigError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_UNIT = "sec(?:ond)?s?|min(?:ute)?s?|hours?|hrs?|days?|[smhd]"
_PART = re.compile(rf"(\d+(?:\.\d+)?) ?({_UNIT}) ?")
_LONGEST = 60
_CLOCK = re.compile(r"(?:(?:(\d+)-)?(\d+):)?(\d+):([0-5]\d)")


def parse_duration(text: str) -> float:
    """The seconds in `90`, `90s`, `1h30m`, `1.5h`, `MM:SS`, `HH:MM:SS` or `D-HH:MM:SS`."""
    folded = text.strip().lower() if len(text) <= _LONGEST else ""
    seconds = 0.0
    if re.fullmatch(r"\d+(\.\d+)?", folded):
        seconds = float(folded)
    elif clock := _CLOCK.fullmatch(folded):
        parts = zip(clock.groups("0"), "dhms", strict=True)
        seconds = sum(int(number) * _SECONDS[unit] for number, unit in parts)
    elif not _PART.sub("", folded):
        seconds = sum(float(number) * _SECONDS[unit[0]] for number, unit in _PART.findall(folded))
    if seconds <= 0:
        raise ConfigError(
            f"{text[:_LONGEST]!r} is not a length of time. Use 90s, 45m, 1h30m or 01:30:00."
        )
    return seconds
