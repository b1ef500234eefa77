"""Textual finds widgets and handlers by name, and says nothing when a rename has missed one."""

import importlib
import pkgutil
import re

import pytest
from textual.dom import DOMNode
from textual.message import Message

from coachbox import tui


def descendants(base):
    return {base}.union(*map(descendants, base.__subclasses__()))


@pytest.fixture(scope="module")
def ours():
    for module in pkgutil.walk_packages(tui.__path__, "coachbox.tui."):
        importlib.import_module(module.name)
    importlib.import_module("textual.command")
    return [kind for kind in descendants(DOMNode) if kind.__module__.startswith("coachbox.")]


def test_every_selector_names_a_widget(ours):
    known = {kind.__name__ for kind in descendants(DOMNode)}
    unknown = set()
    for kind in ours:
        for attribute in ("CSS", "DEFAULT_CSS", "AUTO_FOCUS", "ALLOW_IN_MAXIMIZED_VIEW"):
            css = re.sub(r"/\*.*?\*/", "", vars(kind).get(attribute) or "")
            unknown |= set(re.findall(r"\b_?[A-Z][a-z]\w*", css)) - known
    assert not unknown


def test_every_handler_names_a_message(ours):
    known = {message.handler_name for message in descendants(Message) - {Message}}
    handlers = {name for kind in ours for name in vars(kind) if name.startswith("on_")}
    assert not handlers - known
