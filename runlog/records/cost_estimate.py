"""What a run is likely to cost."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class CostEstimate:
    """What a run is likely to ask of its models: each figure from low to high."""

    calls: tuple[int, int]
    tokens: tuple[int, int]
    cost_usd: tuple[float, float] | None
    """None if a model has no known price."""
    calls_by_role: Mapping[str, tuple[int, int]]
    open_ended: bool = False
    """Whether the run has no set length, and so may pass the high figures."""
    notes: Sequence[str] = ()


def rough_span(span: tuple[float, float], spell: Callable[[float], str], more: bool = False) -> str:
    """`LOW to HIGH`, each rounded to two digits, which is more than an estimate knows."""
    ends = dict.fromkeys(spell(float(f"{end:.2g}")) for end in span)
    return " to ".join(ends) + (" or more" if more else "")
