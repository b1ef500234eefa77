"""The metrics that compare a response with the answer. A new one goes in `COMPARISONS`."""

import json
import re
import unicodedata

from coachbox.configs.schemas.tasks import MetricConfig
from coachbox.trainers.tasks.datasets.examples import Example, quoted
from coachbox.trainers.tasks.metrics.numeric import numeric
from coachbox.trainers.tasks.metrics.scores import Score, answer_of

_DEFAULTS = MetricConfig(kind="exact")
_WRAPPERS = ('""', "''", "**", "``", "“”")
_APOSTROPHE = "\N{RIGHT SINGLE QUOTATION MARK}"
_SPACED_SCRIPT = r"[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7ff]"
"""A letter or digit of a script that puts spaces around its words."""


def exact(config: MetricConfig, example: Example, response: str) -> Score:
    """The response is the answer, but for spacing, quotes around it and a closing full stop."""
    answer = answer_of(example)
    wanted, given = _unwrapped(folded(answer, config)), _unwrapped(folded(response, config))
    if wanted == given or _same_json(wanted, given):
        return Score(1.0)
    if _contains_whole(given, wanted):
        return Score(0.0, f"The response should be only {quoted(answer, 200)}, with nothing else.")
    return Score(0.0, f"The response should be {quoted(answer, 200)}.")


def contains(config: MetricConfig, example: Example, response: str) -> Score:
    """The answer stands in the response, and not just inside a longer word or number."""
    answer = answer_of(example)
    if _contains_whole(folded(response, config), _unwrapped(folded(answer, config))):
        return Score(1.0)
    return Score(0.0, f"The response should contain {quoted(answer, 200)}.")


def regex(config: MetricConfig, example: Example, response: str) -> Score:
    """The pattern is found. Its group named `answer`, if it has one, must hold the answer."""
    pattern = config.pattern or answer_of(example)
    match = re.search(pattern, response.strip(), 0 if config.case_sensitive else re.IGNORECASE)
    if match is None:
        return Score(0.0, f"The response should match the regular expression {pattern}")
    if config.pattern and config.needs_answer:
        found = match["answer"] or ""
        if not exact(config, example, found).value:
            wanted = quoted(answer_of(example), 200)
            return Score(0.0, f"The form is right, but {quoted(found)} should be {wanted}.")
    return Score(1.0)


COMPARISONS = {"exact": exact, "contains": contains, "regex": regex, "numeric": numeric}
"""By `metric.kind`. Each takes the metric's settings, an example and a response."""


def folded(text: str, config: MetricConfig = _DEFAULTS) -> str:
    """Normalise a text's spacing and Unicode, and by default its case, for comparison."""
    text = unicodedata.normalize("NFD", text if config.case_sensitive else text.casefold())
    if config.ignore_accents:
        text = re.sub("[\u0300-\u036f]", "", text)
    return " ".join(unicodedata.normalize("NFC", text).replace(_APOSTROPHE, "'").split())


def _unwrapped(text: str) -> str:
    while True:
        inner = text.rstrip(".。 ")
        if len(inner) > 2 and inner[0] + inner[-1] in _WRAPPERS:
            inner = inner[1:-1].strip()
        if not inner or inner == text:
            return text
        text = inner


def _contains_whole(text: str, part: str) -> bool:
    before = f"(?<!{_SPACED_SCRIPT})" if re.match(_SPACED_SCRIPT, part) else ""
    after = f"(?!{_SPACED_SCRIPT})" if re.match(_SPACED_SCRIPT, part[-1:]) else ""
    if part[:1].isdigit():
        before += r"(?<!\d[.,])(?<!\s-)(?<!^-)"
    if part[-1:].isdigit():
        after += r"(?![.,]\d)"
    return re.search(before + re.escape(part) + after, text) is not None


def _same_json(wanted: str, given: str) -> bool:
    if not wanted.startswith(("{", "[")):
        return False
    try:
        first, second = (json.dumps(json.loads(text), sort_keys=True) for text in (wanted, given))
    except (ValueError, RecursionError):
        return False
    return first == second
