from functools import partial

from lore_pipelines.catalog.repair import repair_stage
from lore_pipelines.errors import LoreError, StorageError
from lore_pipelines.pipeline import chains
from lore_pipelines.planner.chain import list_model_inputs
from lore_pipelines.planner.readings import run_stage


def skip_dagster(monkeypatch):
    """Makes `lore sync` build its stages directly, which saves seconds."""

    def build_directly(caller, chain, scope, models):
        if models:
            return launch(caller, chain, scope, models)
        for step in chain:
            caller.begun.add(step.stage.name)
            for upstream in list_model_inputs(step.stage):
                caller.add(upstream.name, repair_stage(caller.home, upstream), 0)
            selects = partial(scope.selects, step.stage)
            try:
                caller.add(step.stage.name, list(run_stage(caller.home, step.stage, selects)), 0)
            except StorageError:
                raise
            except LoreError as error:
                caller.errors.append(error)
        return None

    launch = chains._launch
    monkeypatch.setattr(chains, "_launch", build_directly)
    monkeypatch.setattr(chains, "report_home", lambda _: None)
