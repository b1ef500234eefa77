"""The critic, the actor and the loop, with stand-ins for the model and the rater."""

from random import Random

import pytest
from pydantic import TypeAdapter

from coachbox.trainers import evolution as api
from coachbox.trainers.evolution.actor_critic.candidates import Candidate
from coachbox.trainers.evolution.actor_critic.critic import Case, Observation
from coachbox.trainers.evolution.loop import LoopState

SECTIONS = {name: [f"{name}{n}" for n in range(4)] for name in ("role", "tone", "form")}
GENOME = api.PromptGenome({name: texts[0] for name, texts in SECTIONS.items()})


def case(prompt, words, number=0):
    return Case(prompt, f"query {number}", " ".join(f"w{number}x{n}" for n in range(words)))


def test_the_critic_learns_a_liking_for_form_from_ratings_and_applies_it_to_new_text():
    critic, random = api.LearnedCritic(), Random(0)
    lengths = [random.randint(5, 200) for _ in range(24)]
    critic.learn([Observation("k", case("p", n, i), float(n < 50)) for i, n in enumerate(lengths)])
    assert critic.score(*case("other", 10, 99)) > critic.score(*case("other", 150, 99)) + 0.3


def test_the_critic_learns_sections_from_preferences_alone_and_knows_what_it_has_not_seen():
    critic = api.LearnedCritic()
    wins = [(case(f"good\n\nrest{n}", 9, n), case(f"bad\n\nrest{n}", 9, n)) for n in range(8)]
    critic.learn([Observation("k", winner, 1, rival=loser) for winner, loser in wins])
    good, bad, unknown = critic.appraise([(text, ()) for text in ("good", "bad", "unheard")])
    assert good.mean > unknown.mean > bad.mean
    assert unknown.spread > good.spread
    critic.forget()
    assert critic.score(*wins[0][0]) == critic.score(*wins[0][1])


def candidates(*standings, query="q"):
    return [
        Candidate(GENOME, query, "r", fitness=fitness, uncertainty=spread, trials=1)
        for fitness, spread in standings
    ]


def test_the_actor_starts_with_the_prompt_whose_place_is_least_sure():
    settled, open_, hopeless = api.LearnedActor().probabilities(
        candidates((0.7, 0.02), (0.65, 0.15), (0.2, 0.05))
    )
    assert open_ > 0.8 > settled + hopeless


def test_gpro_moves_the_actor_within_its_clip_and_gives_it_a_temperature_by_context():
    actor, critic, group = (
        api.LearnedActor(),
        api.LearnedCritic(),
        candidates((0.6, 0.1), (0.5, 0.1)),
    )

    def update(**options):
        before = actor.probabilities(group)
        seen = [Observation("k", group[0].case, 0)]
        batch = [api.GPROTransition(seen, group, before, rewards=[0, 1])]
        api.GPROOptimizer(**options).update(batch, actor, critic)
        return actor.probabilities(group)[1] / before[1]

    assert 1.15 < update(epochs=500, learning_rate=0.005) < 1.25
    for _ in range(30):
        update()
    assert actor.probabilities(group)[1] > 0.8
    assert critic.score(*group[0].case) < 0.2
    other = candidates((0.9, 0.01), (0.1, 0.3), query="long " * 99)
    assert actor.temperature(group) != actor.temperature(other)
    twin = api.LearnedActor(seed=5)
    twin.restore(actor.state())
    assert twin.probabilities(group) == actor.probabilities(group)


def make_loop(learned=True, **evolutionary):
    params = {"evolution_interval": 1, "min_improvement": 0, "mutations": ["variant"]}
    config = api.TrainingConfig(
        sections=SECTIONS,
        evolutionary=params | {"population_size": 6} | evolutionary,
        actor_critic={"num_candidates": 3, "update_interval": 2},
    )
    llm = api.MockLLM(responses=lambda request: request.system.replace("\n\n", " "))
    parts = (
        (api.LearnedActor(), api.LearnedCritic())
        if learned
        else (api.RandomActor(), api.MockCritic())
    )
    loop = api.TrainingLoop(config, api.HybridOptimizationFlow(llm, api.Population(), *parts))
    loop.run_initialization([GENOME])
    return loop


def likes_threes(shown):
    return shown.responses[0].response.count("3") / 3


@pytest.mark.slow
def test_the_loop_finds_what_the_rater_likes_and_culls_nothing_untried():
    loop = make_loop()
    population = loop.flow.population
    for number in range(50):
        before = list(population)
        loop.step(f"query {number % 9}", likes_threes)
        assert all(one.judged for one in before if one not in population)
        assert len(population) <= 6
    champion = population.best()
    assert champion.genome.system == "role3\n\ntone3\n\nform3"
    assert (loop.episode_count, loop.state.generation) == (25, 25)
    assert champion.parents
    assert champion.changed
    assert set(loop.state.heritage.by_section) == set(SECTIONS)
    assert loop.metrics_collector.get_metrics().critic_accuracy > 0.7


@pytest.mark.slow
def test_a_restored_loop_goes_on_exactly_and_a_retraction_leaves_no_trace_in_the_critic():
    first, second, stored = make_loop(), make_loop(), TypeAdapter(LoopState)
    for number in range(7):
        first.step(f"query {number}", likes_threes)
    second.restore(stored.validate_json(stored.dump_json(first.snapshot())))
    for loop in first, second:
        for number in range(5):
            loop.step(f"more {number}", likes_threes)
    assert stored.dump_json(first.snapshot()) == stored.dump_json(second.snapshot())

    shown = first.present("last")
    before = first.flow.critic.score(*shown.responses[0].case)
    first.learn(shown, api.HumanFeedback(rating=1, comment="Ugh"), key="slip", bootstrap=True)
    assert first.flow.critic.score(*shown.responses[0].case) < before
    first.retract("slip")
    assert first.flow.critic.score(*shown.responses[0].case) == before
    assert not first.state.heritage.comments


def test_evolution_stops_when_fitness_levels_off_and_refinement_keeps_the_champion():
    loop = make_loop(learned=False, min_improvement=0.05, patience=3)
    while not loop.evolution_stopped:
        result = loop.step("Always this", human_feedback=0.5)
    assert loop.state.generation == 4
    assert result.reward_total == pytest.approx(0.5 + 0.4 + 0.3, abs=0.01)
    population = loop.flow.population
    champion = population.best()
    population.add(api.Individual(api.PromptGenome.from_text(champion.genome.system.upper())))
    assert len(loop.run_refinement()) == 1
    loop.run_refinement(min_fitness_threshold=2)
    assert [one for one in population if one.judged] == [champion]


def test_no_child_passes_the_length_cap():
    loop = make_loop(learned=False, mutations=["guided"], max_prompt_chars=60)
    lengths = iter(range(1, 999, 7))
    loop.flow.reflection_llm = api.MockLLM(responses=lambda _: "x" * (next(lengths) % 70))
    for number in range(30):
        loop.step(f"query {number}", 0.2)
    everyone = [*loop.flow.population, *loop.state.heritage.retired]
    assert 45 < max(len(one.genome.to_text()) for one in everyone) <= 60
