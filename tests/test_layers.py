"""Imports point one way, as docs/architecture.md sets out."""

import ast
from pathlib import Path

import boundfit

PACKAGE = Path(boundfit.__file__).parent
ORDER = "errors arrays arguments datasets bounds graph estimation interference results analysis"
LAYERS = [*ORDER.split(), "display", "rbridge", "__init__"]


def imported_layers(path):
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("boundfit."):
            yield node.module.split(".")[1]


def test_no_module_imports_a_later_layer():
    offences = [
        (str(path.relative_to(PACKAGE)), imported)
        for path in PACKAGE.rglob("*.py")
        for imported in imported_layers(path)
        if LAYERS.index(imported) > LAYERS.index(Path(path.relative_to(PACKAGE).parts[0]).stem)
    ]
    assert offences == []
