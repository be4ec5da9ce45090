"""Two reports that follow Lore's mail."""

import dagster as dg
import pandas as pd

from lore_pipelines.downstream import LakeResource, get_asset_spec
from resources import Reports

mail_archive = get_asset_spec("mail_archive")

# By itself, `eager` follows only the latest month, and forgets what is due when the first month changes.
handled = dg.AutomationCondition.newly_requested() | dg.AutomationCondition.newly_updated()
in_every_month = (
    dg.AutomationCondition.eager()
    .without(dg.AutomationCondition.in_latest_time_window())
    .replace("handled", handled)
)


@dg.asset(
    ins={"mail": dg.AssetIn(mail_archive.key, metadata={"columns": ["sender"]})},
    partitions_def=mail_archive.partitions_def,
    automation_condition=in_every_month,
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
