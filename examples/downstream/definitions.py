"""A Dagster project that builds on Lore. Load it with `lore ui --definitions examples/downstream`."""

from pathlib import Path

import dagster as dg

from assets import mail_archive, monthly_senders, quotation_mail
from lore_pipelines.downstream import LakeIOManager, LakeResource
from resources import Reports

defs = dg.Definitions(
    assets=[mail_archive.with_io_manager_key("lore"), monthly_senders, quotation_mail],
    resources={
        "lore": LakeIOManager(),
        "lake": LakeResource(),
        "reports": Reports(folder=str(Path(__file__).with_name("reports"))),
    },
    # Dagster's default sensor for automation conditions is stopped until you start it.
    sensors=[
        dg.AutomationConditionSensorDefinition(
            "follow_lore", target=dg.AssetSelection.all(), default_status=dg.DefaultSensorStatus.RUNNING
        )
    ],
    executor=dg.in_process_executor,
)
