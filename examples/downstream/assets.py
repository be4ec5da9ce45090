"""Two reports that follow Lore's mail."""

import dagster as dg
import pandas as pd

from lore_pipelines.downstream import LakeResource, get_asset_spec
from resources import Reports

mail_archive = get_asset_spec("mail_archive")


@dg.asset(
    ins={"mail": dg.AssetIn(mail_archive.key, metadata={"columns": ["sender"]})},
    partitions_def=mail_archive.partitions_def,
    # By itself, `eager` follows only the latest month, but mail can arrive for any.
    automation_condition=dg.AutomationCondition.eager().without(
        dg.AutomationCondition.in_latest_time_window()
    ),
)
def monthly_senders(context: dg.AssetExecutionContext, mail: pd.DataFrame, reports: Reports) -> None:
    """One row per sender of the month, with the number of messages."""
    reports.write(
        f"senders-{context.partition_key}", mail.value_counts("sender").reset_index(name="messages")
    )


@dg.asset(deps=[mail_archive], automation_condition=dg.AutomationCondition.eager())
def quotation_mail(lake: LakeResource, reports: Reports) -> None:
    """One row per message whose subject is about a quotation."""
    sql = "SELECT sent_at, sender, subject FROM communications WHERE subject ILIKE $words ORDER BY sent_at"
    reports.write("quotation-mail", lake.query(sql, {"words": "%quot%"}))
