"""Evolution, an actor and a critic, with stand-ins for a model and a rater who likes brevity."""

from coachbox.llm import Request
from coachbox.trainers import evolution

SHORT = "Start with the smallest step."
LONG = "Start with the smallest step that you can take today, and then build on it."


def respond(request: Request) -> str:
    return SHORT if "brief" in (request.system or "") else LONG


def rate(shown: evolution.Presentation) -> float:
    return 1.0 if len(shown.responses[0].response.split()) < 10 else 0.25


config = evolution.TrainingConfig(
    evolutionary=evolution.EvolutionaryParams(
        population_size=6, evolution_interval=2, mutations=("variant",)
    ),
    actor_critic=evolution.ActorCriticParams(num_candidates=3, update_interval=2),
    bootstrap_queries=4,
)
flow = evolution.HybridOptimizationFlow(
    llm=evolution.MockLLM(responses=respond),
    population=evolution.Population(),
    actor=evolution.LearnedActor(),  # RandomActor() and MockCritic() are the baselines.
    critic=evolution.LearnedCritic(),
)
collector = evolution.MetricsCollector()
loop = evolution.TrainingLoop(config, flow, evolution.GPROOptimizer(), collector)

genomes = [
    evolution.PromptGenome({"system_role": "You are a coach.", "tone": "Be thorough."}),
    evolution.PromptGenome({"system_role": "You are a friend.", "tone": "Be brief."}),
    evolution.PromptGenome({"system_role": "You are a teacher.", "tone": "Be formal."}),
]
queries = [f"How do I learn to {skill}?" for skill in ("swim", "draw", "cook", "juggle", "sing")]
loop.run_initialization(genomes, bootstrap_callback=rate, queries=queries)
for query in queries * 6:
    loop.step(query, human_feedback=rate)
    if loop.evolution_stopped:
        break
loop.run_refinement(prune_duplicates=True, min_fitness_threshold=0.4)

metrics = collector.get_metrics()
print(f"satisfaction {metrics.user_satisfaction:.2f}, critic's accuracy {metrics.critic_accuracy}")
print(flow.population.best().genome.sections)
