"""Hashing the user's code without running it, so that trust can depend on its content."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path


def digest_of(reference: str) -> str:
    """A hash of a folder's files, or of a module and the modules beside it that it imports.

    Packages in site-packages are left out, so a reference to one always has the same hash.
    """
    total = hashlib.sha256()
    for file in sorted(_files_of(reference)):
        with suppress(OSError), file.open("rb") as opened:
            total.update(hashlib.file_digest(opened, "sha256").digest())
    return total.hexdigest()


def _files_of(reference: str) -> set[Path]:
    home = reference.rpartition(":")[0]
    if Path(reference).is_dir():
        return set(filter(Path.is_file, Path(reference).rglob("*")))
    if home.endswith(".py"):
        root, pending = Path(home).parent, [Path(home)]
    else:
        root = _root_of(home.partition(".")[0])
        pending = list(_modules(root, home))
    files: set[Path] = set()
    for file in pending:
        if file not in files and file.is_file():
            files.add(file)
            pending += _imports(file, root)
    return files


def _root_of(package: str) -> Path:
    """The folder that holds a package: the working folder, or wherever Python would find it."""
    is_here = any(map(os.path.exists, (package, f"{package}.py")))
    with suppress(ImportError, ValueError):
        if not is_here and (found := find_spec(package)):  # Only a dotted name would import.
            place = Path(next(iter(found.submodule_search_locations or [found.origin or ""])))
            if "site-packages" not in place.parts and package not in sys.stdlib_module_names:
                return place.parent
    return Path.cwd()


def _modules(folder: Path, dotted: str) -> Iterator[Path]:
    """The files that importing this name from the folder would run, if they exist."""
    for part in filter(None, dotted.split(".")):
        yield folder / f"{part}.py"
        folder /= part
        yield folder / "__init__.py"


def _imports(file: Path, root: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for name in node.names:
                yield from _modules(root, name.name)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(file.parents):
            folder = file.parents[node.level - 1] if node.level else root
            for name in node.names:
                yield from _modules(folder, f"{node.module or ''}.{name.name}")
