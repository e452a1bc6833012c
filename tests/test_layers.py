"""Packages import only downward."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import periodfit

ROOT = Path(periodfit.__file__).parent
LAYERS = [
    "core",
    "timeline",
    "reading",
    "rhythm",
    "sine.linear",
    "sine.robust",
    "sine.detect",
    "sine.track",
    "sine.effects",
    "sine",
    "networks",
    "forecast",
    "output",
    "api",
    "cli",
]


def layer_of(module):
    """The place of the innermost package that holds a module, or None for the top level."""
    holding = [layer for layer in LAYERS if f"{module}.".startswith(f"periodfit.{layer}.")]
    return LAYERS.index(max(holding, key=len)) if holding else None


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_every_package_has_a_layer():
    packages = {".".join(path.parent.relative_to(ROOT).parts) for path in ROOT.glob("*/**/__init__.py")}
    assert packages - {"output.plots", "forecast.alerts"} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_packages_import_only_downward(layer):
    own = LAYERS.index(layer)
    for path in ROOT.rglob("*.py"):
        if layer_of(".".join(path.relative_to(ROOT.parent).with_suffix("").parts)) == own:
            assert not [name for name in imports(path) if (layer_of(name) or 0) > own], path


def test_no_two_public_classes_share_a_name():
    trees = [ast.parse(path.read_text()) for path in ROOT.rglob("*.py")]
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []
