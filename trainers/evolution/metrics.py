"""How an evolution is going."""

from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean, linear_regression, pvariance

from coachbox.trainers.evolution.population.population import Population

_SLOPE_GENERATIONS = 5


@dataclass(frozen=True)
class FrameworkMetrics:
    """A value that needs more data than there is yet is None."""

    fitness_over_time: list[float]
    """The best fitness of each generation."""
    mean_fitness_over_time: list[float]
    diversity_per_generation: list[float]
    fitness_variance: float | None
    """Between the prompts of the last generation."""
    user_satisfaction: float | None
    """The mean of the latest feedback."""
    convergence_slope: float | None
    """Of the last five best fitnesses."""
    convergence_generation: int | None
    """The first generation, from 1, whose best fitness reached the threshold."""
    critic_accuracy: float | None
    """How often the critic ordered two judgements rightly before it saw them. 0.5 is chance."""
    critic_checks: int


@dataclass
class Gathered:
    """What a collector has gathered."""

    generations: list[tuple[float, float, float, float]] = field(default_factory=list)
    """The best fitness, its mean and variance, and diversity."""
    feedback: list[tuple[str, float]] = field(default_factory=list)
    predictions: list[tuple[str, float, float, bool]] = field(default_factory=list)
    """The key, what the critic foresaw, what came, and whether both are differences of a pair."""


class MetricsCollector:
    """A `TrainingLoop` fills it."""

    def __init__(self, satisfaction_window: int = 50, convergence_threshold: float = 0.85) -> None:
        self.satisfaction_window = satisfaction_window
        self.convergence_threshold = convergence_threshold
        self.record = Gathered()

    def record_generation(self, population: Population) -> None:
        fitness = [one.fitness for one in population]
        self.record.generations.append(
            (
                population.best().fitness,
                fmean(fitness),
                pvariance(fitness),
                population.diversity_score(),
            )
        )

    def record_feedback(self, value: float, key: str = "") -> None:
        kept = 2 * self.satisfaction_window  # More than are used, since some may be retracted.
        self.record.feedback = [*self.record.feedback, (key, value)][-kept:]

    def record_prediction(self, key: str, foreseen: float, actual: float, *, pair: bool) -> None:
        self.record.predictions = [*self.record.predictions, (key, foreseen, actual, pair)][-100:]

    def retract(self, key: str) -> None:
        """Drop what came of one piece of feedback."""
        self.record.feedback = [one for one in self.record.feedback if one[0] != key]
        self.record.predictions = [one for one in self.record.predictions if one[0] != key]

    def get_fitness_over_time(self) -> list[float]:
        return [best for best, *_ in self.record.generations]

    def get_metrics(self) -> FrameworkMetrics:
        generations, best = self.record.generations, self.get_fitness_over_time()
        latest = [value for _, value in self.record.feedback[-self.satisfaction_window :]]
        last = best[-_SLOPE_GENERATIONS:]
        reached = (n for n, one in enumerate(best, start=1) if one >= self.convergence_threshold)
        return FrameworkMetrics(
            fitness_over_time=best,
            mean_fitness_over_time=[one[1] for one in generations],
            diversity_per_generation=[one[3] for one in generations],
            fitness_variance=generations[-1][2] if generations else None,
            user_satisfaction=fmean(latest) if latest else None,
            convergence_slope=linear_regression(range(len(last)), last).slope if last[1:] else None,
            convergence_generation=next(reached, None),
            critic_accuracy=self._accuracy(),
            critic_checks=len(self.record.predictions),
        )

    def _accuracy(self) -> float | None:
        """Over preferences, and over every two ratings that differ. Each kind by its number."""
        pairs = [
            (foreseen, actual) for _, foreseen, actual, pair in self.record.predictions if pair
        ]
        singles = [one[1:3] for one in self.record.predictions if not one[3]]
        gaps = [(a[0] - b[0], a[1] - b[1]) for a, b in combinations(singles, 2)]
        results, weights = [], []
        for differences, count in (pairs, len(pairs)), (gaps, len(singles)):
            products = [foreseen * actual for foreseen, actual in differences if actual]
            if products:
                results.append(fmean((product > 0) + (product == 0) / 2 for product in products))
                weights.append(count)
        return fmean(results, weights) if results else None
