"""Reads Dagster's record as its UI does."""

import dagster as dg
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

from lore_pipelines.definitions import build_definitions
from lore_pipelines.pipeline.launch import prepare_instance
from resources.storage import StorageResource


class Record:
    def __init__(self, home):
        self.home, self.instance = home, prepare_instance(home)

    def load(self):
        return build_definitions({"storage": StorageResource(home=str(self.home.root))})

    def find(self, status):
        """Returns the partitions that are "MISSING" or "STALE", by asset."""
        graph = self.load().resolve_asset_graph()
        resolver = CachingStaleStatusResolver(self.instance, graph, LoadingContextForTest(self.instance))
        found = {}
        for node in graph.asset_nodes:
            partitions = node.partitions_def
            keys = (
                partitions.get_partition_keys(dynamic_partitions_store=self.instance)
                if partitions
                else [None]
            )
            if chosen := [key for key in keys if resolver.get_status(node.key, key).value == status]:
                found[node.key.to_user_string()] = chosen
        return found

    def read_last(self, asset, partition=None):
        wanted = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=partition and [partition])
        return self.instance.fetch_materializations(wanted, 1).records[0].asset_materialization

    def read_versions(self, asset):
        keys = self.instance.get_materialized_partitions(dg.AssetKey(asset))
        return {key: self.read_last(asset, key).tags["dagster/data_version"] for key in keys}

    def run_job(self, name, first=None, last=None, assets=None):
        range_tags = {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
        return (
            self.load()
            .resolve_job_def(name)
            .execute_in_process(
                instance=self.instance,
                tags=range_tags if first else {},
                asset_selection=assets and [dg.AssetKey(each) for each in assets],
            )
        )
