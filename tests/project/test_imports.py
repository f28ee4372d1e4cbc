"""What keeps the code easy to move into: no import circles, and no name with many meanings."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp
import pytest

PACKAGE = Path(__file__).parents[2] / "reef_lsp"


def test_no_modules_import_each_other_even_for_types_or_inside_a_function():
    graph = grimp.build_graph("reef_lsp", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_no_class_name_stands_for_three_things():
    places = defaultdict(list)
    for file in PACKAGE.rglob("*.py"):
        # Only at the top level: a nested class, such as peewee's `Meta`, goes by its owner's name.
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                places[node.name].append(file.relative_to(PACKAGE).as_posix())
    assert {name: files for name, files in places.items() if len(files) > 2} == {}


def test_the_front_has_every_name_that_it_lists():
    from reef_lsp import engine

    assert [name for name in engine.__all__ if not hasattr(engine, name)] == []
