"""The rating page: one Gradio component, whose script takes the keys and talks to a booth."""

from importlib.resources import files
from typing import Any

import gradio
from pydantic import ValidationError

from coachbox.trainers.feedback.browser.app import PrivateApp
from coachbox.trainers.feedback.browser.backend import PageBackend, PageRequest


def rating_page(booth: PageBackend, title: str, rater: str = "") -> PrivateApp:
    def act(asked: Any) -> dict[str, Any]:
        try:
            sight = booth.act(PageRequest.model_validate(asked))
        except ValidationError as error:
            problem = f"Not saved. {error.errors()[0]['msg']}."
            sight = booth.act(PageRequest()).model_copy(update={"notices": (problem,)})
        return {"title": title, "rater": rater, **sight.model_dump(mode="json")}

    # A run's name comes with the rest of the text, and so never passes through a template.
    with PrivateApp("coachbox", css=_read("page.css")) as app:
        gradio.HTML(
            html_template=_read("page.html"),
            js_on_load=_read("page.js"),
            server_functions=[act],
            apply_default_css=False,
        )
    page: PrivateApp = app
    return page


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
