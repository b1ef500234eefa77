"""Feedback from a browser. It needs the `gradio` extra.

Alone, it serves a form. With the argument `collector`, a training loop waits for your verdicts.
"""

import sys

from coachbox.llm import Request
from coachbox.trainers import evolution


def respond(request: Request) -> str:
    brief = "brief" in (request.system or "")
    return "Practise daily." if brief else "Find a teacher, start small, and practise every day."


def train() -> None:
    flow = evolution.HybridOptimizationFlow(
        llm=evolution.MockLLM(responses=respond),
        population=evolution.Population(),
        actor=evolution.RandomActor(),
        critic=evolution.MockCritic(),
    )
    loop = evolution.TrainingLoop(evolution.TrainingConfig(), flow)
    tones = ("Be brief.", "Be thorough.")
    loop.run_initialization([evolution.PromptGenome({"tone": tone}) for tone in tones])

    with evolution.HumanFeedbackCollector() as collector:

        def ask(shown: evolution.Presentation) -> evolution.FeedbackResult:
            return collector.get_feedback(shown.query, shown.responses[0].response)

        for skill in ("swim", "draw", "cook"):
            result = loop.step(f"How do I learn to {skill}?", human_feedback=ask)
            print(f"{result.response_shown}  reward {result.reward_total:.2f}")


if sys.argv[1:] == ["collector"]:
    train()
else:
    evolution.create_feedback_interface().launch()
