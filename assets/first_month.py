"""The sensor that lets automation conditions see an import of older months."""

import dagster as dg

from resources.storage import StorageResource


# An older month is built before the definitions are reloaded, and until then Dagster's automation conditions
# ignore its events. Without a second event, an unpartitioned asset with `eager()` would miss the import.
@dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def announce_first_month(context: dg.SensorEvaluationContext, storage: StorageResource) -> dg.SkipReason:
    """Repeats the last materialization of a new first month, once the definitions have that month."""
    assert context.repository_def
    firsts = {
        node.key: node.partitions_def.get_first_partition_key() or ""
        for node in context.repository_def.asset_graph.asset_nodes
        if isinstance(node.partitions_def, dg.MonthlyPartitionsDefinition)
    }
    month = firsts[dg.AssetKey("mail_archive")]
    if context.cursor and month < context.cursor:
        # The lock keeps a build from recording a newer version between the reading and the writing.
        with storage.open().locks.hold("record"):
            for key in (key for key, first in firsts.items() if first == month):
                last = dg.AssetRecordsFilter(key, asset_partitions=[month])
                for record in context.instance.fetch_materializations(last, 1).records:
                    assert record.asset_materialization
                    context.instance.report_runless_asset_event(record.asset_materialization)
    context.update_cursor(month)
    return dg.SkipReason(f"The first month is {month}.")
