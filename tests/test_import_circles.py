"""No module imports itself by way of others, not even inside a function."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = {
    ".".join(("coachbox", *file.relative_to(ROOT).with_suffix("").parts)).removesuffix(
        ".__init__"
    ): file
    for package in ("cli", "configs", "envs", "llm", "runlog", "trainers", "tui")
    for file in (ROOT / package).rglob("*.py")
}


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{name.name}" for name in node.names)
            yield from (name if name in FILES else node.module for name in inner)


@pytest.mark.slow
def test_no_module_is_in_an_import_circle():
    graph = {module: FILES.keys() & imported_by(file) for module, file in FILES.items()}
    assert "coachbox.cli.main" in graph["coachbox.cli.__main__"]
    TopologicalSorter(graph).prepare()  # Its `CycleError` lists the circle.
