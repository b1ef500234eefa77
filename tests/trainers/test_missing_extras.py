"""Whoever installed a wheel or a git URL has no checkout to run `pip install '.[extra]'` in."""

import importlib.util

import pytest

from coachbox.trainers import devices
from coachbox.trainers.browser import require_gradio
from coachbox.trainers.errors import StartError


def test_the_advice_on_gradio_needs_no_checkout(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r" install .*'gradio[<>]"):
        require_gradio()


def test_the_advice_on_a_gpu_that_jax_cannot_use_needs_no_checkout(monkeypatch):
    import jax

    def no_backend(backend):
        raise RuntimeError(f"Unknown backend {backend}")

    monkeypatch.setattr(jax, "local_devices", no_backend)
    monkeypatch.setattr(jax.config, "update", lambda name, value: None)
    monkeypatch.setattr(devices, "visible_gpus", lambda: 1)
    with pytest.raises(StartError, match=r" install .*'jax\[cuda12\]>="):
        devices.start_jax("gpu")
