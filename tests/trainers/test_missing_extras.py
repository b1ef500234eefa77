"""Whoever installed a wheel or a git URL has no checkout to run `pip install '.[extra]'` in."""

import importlib.util

import pytest

from coachbox.trainers.feedback.browser import require_gradio


def test_the_advice_on_gradio_needs_no_checkout(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r" install .*'gradio[<>]"):
        require_gradio()
