"""Rating in a browser. Only `app` and `page` import Gradio, so call `require_gradio` first."""

import importlib.util

from coachbox.envs.extras import install_advice
from coachbox.trainers.errors import StartError


class NoGradioError(StartError, ImportError):
    """The optional extra is not installed."""


def require_gradio() -> None:
    if importlib.util.find_spec("gradio") is None:
        raise NoGradioError(f"Rating in a browser needs Gradio. {install_advice('gradio')}")
