from importlib import import_module
from pathlib import Path
from typing import get_args

from anthropic import transform_schema

import lore_pipelines
from lore_pipelines.config.enrichment import TaskName
from lore_pipelines.llm.task import Task
from tests.llm.servers.base import walk_schema


def list_tasks():
    subjects = (path.parts[-3] for path in Path(lore_pipelines.__file__).parent.glob("*/model/task.py"))
    modules = (import_module(f"lore_pipelines.{subject}.model.task") for subject in subjects)
    return [each for module in modules for each in vars(module).values() if isinstance(each, Task)]


def test_no_task_lists_an_optional_field_before_a_required_one_which_claude_would_skip():
    tasks = list_tasks()
    assert {task.name for task in tasks} >= set(get_args(TaskName))
    for task in tasks:
        schema = task.answer_type.model_json_schema()
        for node in [*walk_schema(schema), *walk_schema(transform_schema(schema))]:
            required = set(node.get("required", ()))
            assert set(list(node.get("properties", ()))[: len(required)]) == required, (task.name, node)
