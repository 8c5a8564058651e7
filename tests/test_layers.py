"""Imports point one way, as docs/architecture.md sets out: those inside functions too."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import boundfit

PACKAGE = Path(boundfit.__file__).parent
LAYERS = [
    *["core", "render", "graph", "limits", "data", "models", "inference", "estimators"],
    *["presentation", "results", "display", "rsession", "api", "datasets", "__init__", "rbridge"],
]
TREES = {
    path.relative_to(PACKAGE).with_suffix("").parts: ast.parse(path.read_text(encoding="utf-8"))
    for path in PACKAGE.rglob("*.py")
}


def imports(tree):
    """Each module of ours that is imported anywhere in `tree`, as the parts of its path."""
    for node in ast.walk(tree):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        for package, *parts in (name.split(".") for name in names):
            if package == "boundfit":
                options = (*parts,), (*parts, "__init__"), (*parts[:-1],), (*parts[:-1], "__init__")
                yield next(option for option in options if option in TREES)


EDGES = [(module, other) for module, tree in TREES.items() for other in imports(tree)]


def test_an_import_inside_a_function_is_seen():
    tree = ast.parse("def f():\n    from boundfit.api import confounding\n    import boundfit")
    assert list(imports(tree)) == [("api", "confounding"), ("__init__",)]


def test_no_module_imports_a_later_layer():
    assert [edge for edge in EDGES if LAYERS.index(edge[1][0]) > LAYERS.index(edge[0][0])] == []


def test_there_is_no_circle_between_folders():
    folders = TopologicalSorter()
    for module, other in EDGES:
        here, there = module[:-1] or module, other[:-1] or other
        folders.add(here, *{there} - {here})
    assert len(list(folders.static_order())) > len(LAYERS)


def test_each_class_name_has_one_meaning():
    nodes = (node for tree in TREES.values() for node in tree.body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
