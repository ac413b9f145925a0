"""The library's parts stay apart, and the notebooks stay clean."""

import ast
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[1]


def imports_below(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path, prefix + alias.name) for alias in node.names)


@pytest.mark.parametrize("part", ["walker", "costs"])
def test_walker_and_costs_know_nothing_of_networks(part):
    banned = (
        "torch",
        "stridelib.networks",
        "stridelib.training",
        "stridelib.estimators",
        "stridelib.presets",
    )
    assert not [name for _, name in imports_below(f"stridelib/{part}") if name.startswith(banned)]


def test_nothing_imports_the_command_line():
    users = {path for path, name in imports_below("stridelib") if name.startswith("stridelib.cli")}
    assert {path.parent.name for path in users} == {"cli"}


@pytest.mark.parametrize(
    "path", sorted((ROOT / "book").glob("*.ipynb")), ids=lambda path: path.stem
)
def test_notebooks_have_parameters_and_no_outputs(path):
    cells = nbformat.read(path, 4).cells
    assert sum("parameters" in cell.metadata.get("tags", []) for cell in cells) == 1
    assert not any(cell.get("outputs") for cell in cells)
