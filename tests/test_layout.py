"""The shape of the code, as docs/architecture.md describes it."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

PACKAGE = Path(__file__).parents[1] / "lore_pipelines"
SUBJECTS = sorted(path.parent for path in PACKAGE.glob("*/records.py"))
# Only a hosted model can write the answer to a question, so that task has nothing to train.
MODELS = sorted(set(PACKAGE.glob("*/model")) - {PACKAGE / "ask" / "model"})
FILE_FOR = {"Stage": "stages.py", "ModelStage": "stages.py", "Table": "records.py", "sa.Table": "tables.py"}


def test_no_modules_import_each_other_in_a_cycle():
    graph = grimp.build_graph("lore_pipelines", "assets", "resources", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 500


@pytest.mark.parametrize("subject", SUBJECTS, ids=lambda path: path.name)
def test_a_subject_defines_its_stages_and_tables_in_the_usual_files(subject):
    found = {
        (name, path.relative_to(subject).as_posix())
        for path in subject.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and (name := ast.unparse(node.func)) in FILE_FOR
    }
    assert ("Table", "records.py") in found
    assert found <= FILE_FOR.items()


def test_the_five_tasks_have_the_same_files():
    usual = ["task.py", "prompt.md", "schema.py", "solver.py", "training.py", "evaluation.py", "weights"]
    assert len(MODELS) == 5
    assert [model / name for model in MODELS for name in usual if not (model / name).exists()] == []
