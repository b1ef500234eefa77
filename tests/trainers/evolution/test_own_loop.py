"""A `TrainingLoop` outside a run heeds both its config and the parts that it is given."""

import pytest

from coachbox.trainers import evolution
from coachbox.trainers.tasks import Example


def loop_of(population, **settings):
    parts = evolution.RandomActor(), evolution.MockCritic()
    flow = evolution.HybridOptimizationFlow(evolution.MockLLM("Lima"), population, *parts)
    return evolution.TrainingLoop(evolution.TrainingConfig(**settings), flow)


@pytest.mark.parametrize(("params", "size"), [({}, 4), ({"elite_size": 1}, 1)])
def test_a_populations_elite_size_stands_unless_the_config_names_one(params, size):
    population = evolution.Population(elite_size=4)
    loop_of(population, evolutionary=params)
    assert population.elite_size == size


def test_the_configs_metric_scores_a_flow_that_has_none():
    loop = loop_of(evolution.Population(), metric="exact")
    loop.run_initialization([evolution.PromptGenome.from_text("Name the capital.")])
    for example in Example("Peru?", "Lima"), Example("Laos?", "Vientiane"):
        loop.step(example)
    assert loop.metrics_collector.get_metrics().user_satisfaction == 0.5
