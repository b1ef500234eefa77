"""The `numeric` metric: the last number of the response, against the answer."""

import re
from fractions import Fraction

from coachbox.configs.schemas.tasks import MetricConfig
from coachbox.trainers.tasks.datasets.examples import Example, quoted
from coachbox.trainers.tasks.metrics.scores import Score, UnscorableError, answer_of

_UNITS = "$€£¥% \N{NO-BREAK SPACE}"
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_LONGEST = 400


def _number_pattern(mark: str, grouping: str) -> str:
    whole = rf"[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+(?!\d)|\d+"
    return rf"[-+]?(?:(?:{whole})(?:[{mark}]\d+)?|(?<![.])[.]\d+)(?:[eE][-+]?\d{{1,3}}|/[1-9]\d*)?"


_PATTERNS = {".": _number_pattern(".", ","), ",": _number_pattern(",.", ".")}


def numeric(config: MetricConfig, example: Example, response: str) -> Score:
    """The response's last number is within the tolerance of the answer."""
    answer, mark = answer_of(example), config.decimal_mark or "."
    wanted = read_answer(answer, config)
    # A hyphen after a digit or a letter is no minus: "pages 3-5", "COVID-19".
    found = re.findall(rf"(?<![\dA-Za-z]){_PATTERNS[mark]}", _plain_signs(response))
    if not found or len(found[-1]) > _LONGEST:
        return Score(0.0, f"The response should end with a number: {answer}.")
    relative = Fraction(str(config.relative_tolerance)) * abs(wanted)
    if abs(_value(found[-1], mark) - wanted) <= max(Fraction(str(config.tolerance)), relative):
        return Score(1.0)
    return Score(0.0, f"The last number in the response is {found[-1]}, and should be {answer}.")


def read_answer(answer: str, config: MetricConfig) -> Fraction:
    """An answer's value. Raises `UnscorableError` if it is no number, or an ambiguous one."""
    text, mark = _plain_signs(answer).strip(_UNITS), config.decimal_mark or "."
    is_number = {m: len(text) <= _LONGEST and re.fullmatch(_PATTERNS[m], text) for m in ".,"}
    only_with_comma = is_number[","] and not is_number["."]
    if config.decimal_mark is None and (only_with_comma or _EITHER_WAY.fullmatch(text)):
        raise UnscorableError(
            f"the comma in the answer {quoted(answer)} may mark decimals or thousands. Set "
            'metric.decimal_mark to "," or "."'
        )
    if not is_number[mark]:
        raise UnscorableError(
            f"the answer {quoted(answer)} is not a number. Mend it, or choose another metric"
        )
    return _value(text, mark)


def _plain_signs(text: str) -> str:
    return re.sub("-[$€£¥]", "-", text.replace("\N{MINUS SIGN}", "-"))


def _value(text: str, mark: str) -> Fraction:
    grouped = mark == "," and re.match(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(?!\d)", text)
    text = text.replace(".", "") if grouped else text
    above, _, below = text.replace(",", "." if mark == "," else "").partition("/")
    return Fraction(above) / int(below or 1)
