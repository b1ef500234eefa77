"""Statistics of an evolution: fitness, diversity, satisfaction and the critic's accuracy."""

from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean, linear_regression, pvariance

from coachbox.trainers.evolution.population.population import Population

_SLOPE_GENERATIONS = 5


@dataclass(frozen=True)
class FrameworkMetrics:
    """The statistics so far. One that lacks the data for it is None."""

    fitness_over_time: list[float]
    """The best fitness of each generation."""
    diversity_per_generation: list[float]
    fitness_variance: float | None
    """Between the prompts of the last generation."""
    user_satisfaction: float | None
    """The mean of the latest feedback."""
    convergence_slope: float | None
    """The slope of the best fitness over the last five generations."""
    convergence_generation: int | None
    """The first generation, from 1, whose best fitness reached the threshold."""
    critic_accuracy: float | None
    """How often the critic ordered two judgements rightly before it saw them. 0.5 is chance."""
    critic_checks: int


@dataclass
class MetricsRecord:
    """A collector's raw data, which a checkpoint holds."""

    generations: list[tuple[float, float, float, float]] = field(default_factory=list)
    """The best fitness, its mean and variance, and diversity."""
    feedback: list[tuple[str, float]] = field(default_factory=list)
    predictions: list[tuple[str, float, float, bool]] = field(default_factory=list)
    """The key, the prediction, the outcome, and whether both are differences within a pair."""


class MetricsCollector:
    """Collects statistics from the `TrainingLoop` that it is given to."""

    def __init__(self, satisfaction_window: int = 50, convergence_threshold: float = 0.85) -> None:
        self.satisfaction_window = satisfaction_window
        self.convergence_threshold = convergence_threshold
        self.record = MetricsRecord()

    def record_generation(self, population: Population) -> None:
        fitness = [one.fitness for one in population]
        best, diversity = population.best().fitness, population.diversity_score()
        self.record.generations.append((best, fmean(fitness), pvariance(fitness), diversity))

    def record_rating(self, key: str, predicted: float, actual: float) -> None:
        """Record a rating, and what the critic had predicted for it."""
        kept = 2 * self.satisfaction_window  # More than are used, since some may be retracted.
        self.record.feedback = [*self.record.feedback, (key, actual)][-kept:]
        self.record_prediction(key, predicted, actual, pair=False)

    def record_prediction(self, key: str, predicted: float, actual: float, *, pair: bool) -> None:
        self.record.predictions = [*self.record.predictions, (key, predicted, actual, pair)][-100:]

    def retract(self, key: str) -> None:
        """Forget one piece of feedback."""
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
            diversity_per_generation=[one[3] for one in generations],
            fitness_variance=generations[-1][2] if generations else None,
            user_satisfaction=fmean(latest) if latest else None,
            convergence_slope=linear_regression(range(len(last)), last).slope if last[1:] else None,
            convergence_generation=next(reached, None),
            critic_accuracy=self._accuracy(),
            critic_checks=len(self.record.predictions),
        )

    def _accuracy(self) -> float | None:
        """The share of preferences, and of pairs of unequal ratings, that were ordered rightly.

        The two kinds are weighted by how many judgements each has.
        """
        pairs = [one[1:3] for one in self.record.predictions if one[3]]
        singles = [one[1:3] for one in self.record.predictions if not one[3]]
        gaps = [(a[0] - b[0], a[1] - b[1]) for a, b in combinations(singles, 2)]
        results, weights = [], []
        for differences, count in (pairs, len(pairs)), (gaps, len(singles)):
            products = [predicted * actual for predicted, actual in differences if actual]
            if products:
                results.append(fmean((product > 0) + (product == 0) / 2 for product in products))
                weights.append(count)
        return fmean(results, weights) if results else None
