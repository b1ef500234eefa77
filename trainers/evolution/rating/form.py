"""A form for trying feedback out: type a response, judge it, and see what that is worth."""

from typing import TYPE_CHECKING, Literal

from coachbox.trainers.evolution.rating.feedback import FeedbackAggregator, HumanFeedback
from coachbox.trainers.feedback.browser import require_gradio

if TYPE_CHECKING:
    from coachbox.trainers.feedback.browser.app import PrivateApp


def create_feedback_interface(
    aggregator: FeedbackAggregator | None = None,
    title: str = "Human Feedback",
    description: str = "Judge a response, or compare two, and see the score.",
) -> "PrivateApp":
    """A `gradio.Blocks`, whose `launch` serves it on loopback and behind a secret.

    It keeps nothing. `HumanFeedbackCollector` and `coachbox rate` collect ratings for training.
    """
    require_gradio()
    import gradio

    from coachbox.trainers.feedback.browser.app import PrivateApp

    def score(
        a: str,
        b: str,
        stars: int | None,
        thumb: str | None,
        preference: Literal["a", "b", "tie"] | None,
    ) -> str:
        if preference and not (a.strip() and b.strip()):
            return "A preference needs two responses."
        if not (stars or thumb or preference):
            return "Give stars, a thumb or a preference."
        thumbs_up = None if thumb is None else thumb == "up"
        feedback = HumanFeedback(rating=stars, thumbs_up=thumbs_up, preference=preference)
        return f"{(aggregator or FeedbackAggregator()).aggregate(feedback):.2f}"

    form = PrivateApp(title)
    with form:
        gradio.Markdown(f"# {title}\n\n{description}")
        query = gradio.Textbox(label="Query", autofocus=True)
        with gradio.Row():
            a = gradio.Textbox(label="Response A", lines=6)
            b = gradio.Textbox(label="Response B", placeholder="Only to compare", lines=6)
        with gradio.Row():
            stars = gradio.Radio([1, 2, 3, 4, 5], label="Stars")
            thumb = gradio.Radio([("Up", "up"), ("Down", "down")], label="Thumb")
            better = gradio.Radio([("A", "a"), ("Tie", "tie"), ("B", "b")], label="Better")
        with gradio.Row():
            submit = gradio.Button("Submit feedback", variant="primary")
            clear = gradio.ClearButton()
        result = gradio.Textbox(label="Score of response A, from 0 to 1", interactive=False)
        clear.add([query, a, b, stars, thumb, better, result])
        submit.click(score, [a, b, stars, thumb, better], result, queue=False)
    return form
