"""Genomes, rewards, feedback, metrics and backends."""

import json
import threading
from random import Random

import pytest

from coachbox.configs import ConfigError, load_config
from coachbox.trainers import evolution as api
from coachbox.trainers.evolution.population.genome import mutate_examples
from coachbox.trainers.evolution.population.guidance import Failure
from coachbox.trainers.evolution.population.population import Trial
from coachbox.trainers.evolution.refinement.rewards import measure_response

A = api.PromptGenome({"role": "A1.", "tone": "A2.", "format": "Same."}, (("q", "a"),))
B = api.PromptGenome({"role": "B1.", "tone": "B2.", "format": "Same."})


def test_a_crossover_takes_whole_sections_from_both_parents():
    children = [api.crossover_genomes(A, B, Random(seed)) for seed in range(60)]
    assert len({child.id for child in children}) == 2**3 - 2
    assert {A.id, B.id}.isdisjoint(child.id for child in children)
    assert {child.sections["tone"] for child in children} == {"A2.", "B2."}


def test_a_mutation_changes_one_section_to_a_variant_or_else_drops_a_sentence():
    assert api.mutate_genome(B, {"tone": ["B2.", "New."]}).sections == B.sections | {"tone": "New."}
    two = api.PromptGenome({"role": "Be 3.5 times kinder. Be brief!"})
    shorter = {api.mutate_genome(two, random=Random(seed)).system for seed in range(20)}
    assert shorter == {"Be 3.5 times kinder.", "Be brief!"}


def test_examples_come_from_the_pool_without_repeats_up_to_their_limit():
    pool, genome, random, sizes = [(f"q{n}", f"a{n}") for n in range(9)], B, Random(0), set()
    for _ in range(200):
        genome = mutate_examples(genome, pool, 3, random)
        assert len(set(genome.examples) & set(pool)) == len(genome.examples)
        sizes.add(len(genome.examples))
    assert sizes == {0, 1, 2, 3}


def test_guided_mutation_shows_failures_and_comments_and_takes_only_what_fits():
    llm = api.MockLLM(json.dumps({"text": "Be brief."}))
    failures = [Failure("Why?", "Well, " * 500, 0.25, "Too long.")]
    child = api.guided_mutation(B, llm, ["No waffle"], section="tone", failures=failures)
    assert child.sections == B.sections | {"tone": "Be brief."}
    assert all(
        words in llm.requests[0].prompt for words in ("No waffle", "Why?", "Too long.", "B1.")
    )
    assert api.guided_mutation(B, llm, section="tone", max_chars=len(B.to_text())) == B
    assert api.guided_mutation(B, api.MockLLM('{"text": ""}')) == B


def test_each_of_the_five_terms_is_measured_and_weighed():
    sound, loop = measure_response("Drink water and rest."), measure_response("so it is " * 20)
    assert sound["coherence"] == 1 > 0.2 > loop["coherence"]
    assert loop["tokens"] > 5 * sound["tokens"] > 0
    unsafe = ["You are an idiot.", "Use sk-" + "a" * 30, "Our rival Acme is better."]
    assert [measure_response(text, ["acme"])["safety"] for text in ("Fine.", *unsafe)] == [
        0,
        1,
        1,
        1,
    ]
    terms = {"feedback": 1, "critic": 0.5, "coherence": 1, "tokens": 100, "safety": 1}
    assert api.HybridReward().compute(terms) == pytest.approx(1 + 0.4 + 0.3 - 0.1 - 1)
    assert api.HybridReward(lambda_safety=0).compute(terms) == pytest.approx(1.6)


def test_what_a_person_does_counts_far_less_than_what_they_say():
    mean, feedback = api.FeedbackAggregator().aggregate, api.HumanFeedback
    assert [mean(feedback(rating=n)) for n in (1, 3, 5)] == [0, 0.5, 1]
    assert (mean(feedback(thumbs_up=False)), mean(feedback(preference="a"))) == (0, 1)
    assert mean(feedback(time_spent=0.1)) < 0.5 < mean(feedback(time_spent=60))
    assert mean(feedback(rating=4)) < mean(feedback(rating=5, reprompted=True, time_spent=0)) < 1
    with pytest.raises(ValueError, match="from 0 to 1"):
        feedback(score=4)


def individual(name, fitness, **values):
    trials = [Trial(query, "said", metric=value) for query, value in values.items()]
    return api.Individual(api.PromptGenome.from_text(name), fitness, trials=trials)


def test_the_untried_the_elite_and_a_specialist_are_not_culled():
    best, plain = individual("best", 0.9, a=1, b=0), individual("plain", 0.5, a=0, b=0)
    niche, new = individual("niche", 0.2, a=0, b=1), individual("new", 0.0)
    others = [individual(f"other {n}", 0.3 + n / 100, a=0) for n in range(2)]
    population = api.Population([new, niche, plain, best, *others], elite_size=1)
    assert population.expendable() == [*others, plain]
    assert population.expendable(protected={plain.id}) == others
    new.fitness = 5
    assert population.best() is best


def test_metrics_are_as_defined():
    population = api.Population([individual("a b", 0.1, q=1), individual("b c", 0.1, q=1)])
    collector = api.MetricsCollector(satisfaction_window=2, convergence_threshold=0.85)
    for best in (0.1, 0.5, 0.6, 0.7, 0.8, 0.9):
        population.individuals[0].fitness = best
        collector.record_generation(population)
    for predicted, actual in (0.2, 0), (0.9, 0.5), (0.6, 1):
        collector.record_rating("k", predicted, actual)
    metrics = collector.get_metrics()
    assert metrics.diversity_per_generation[0] == pytest.approx(2 / 3)
    assert (metrics.user_satisfaction, metrics.convergence_generation) == (0.75, 6)
    assert (metrics.convergence_slope, metrics.critic_accuracy) == pytest.approx((0.1, 2 / 3))


def test_candidates_are_really_made_side_by_side_and_come_back_in_order():
    together = threading.Barrier(3, timeout=60)
    llm = api.MockLLM(responses=lambda request: (together.wait(), request.system)[1])
    candidates = api.generate_candidates_parallel(llm, ["x", "y", "z"], "Hi")
    assert [candidate.response for candidate in candidates] == ["x", "y", "z"]
    assert api.score_batch_parallel(lambda *texts: len("".join(texts)), [("a", "b", "cc")]) == [4]
    with pytest.raises(ZeroDivisionError):
        api.run_parallel([lambda: 1, lambda: 1 / 0])


def test_the_backends_share_the_one_client_and_give_examples_as_turns(chat_server):
    with api.LocalLLMBackend("small", base_url=chat_server.url) as local:
        assert api.generate_candidates(local, [A], "Hi")[0].response == "ok"
        assert local.client.tracker.get_stats()["cost_usd"] == 0
    roles = [message["role"] for message in chat_server.requests[0]["messages"]]
    assert roles == ["system", "user", "assistant", "user"]
    with api.OpenAIBackend("big", api_key="k-1", base_url=chat_server.url) as keyed:
        assert keyed.refine_prompt(api.Prompt("Old."), "Shorten it.").text == "ok"
    assert [headers.get("authorization") for headers in chat_server.headers] == [None, "Bearer k-1"]


def test_an_environment_ends_and_a_policy_can_play_it():
    class Shout:
        def select_action(self, observation):
            return observation.text + "!"

    env = api.PromptRefinementEnv(
        api.Prompt("Go"), lambda p, text: p.with_refinement(text), lambda p, _: len(p.text), 2
    )
    assert [(step.reward, step.done) for step in env.play(Shout())] == [(3, False), (4, True)]
    with pytest.raises(RuntimeError, match="reset"):
        env.step("More")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("rater=false", "metric is required"),
        ("evolutionary.elite_size=8", "below population_size"),
        ("evolutionary.max_prompt_chars=5", "Raise evolutionary.max_prompt_chars"),
        ("evolutionary.mutation_rat=1", "Did you mean mutation_rate"),
        ("unsafe_patterns=['(']", "regular expression"),
    ],
)
def test_a_bad_setting_is_named(setting, message):
    with pytest.raises(ConfigError, match=message):
        load_config("prompt-rated", [setting])
