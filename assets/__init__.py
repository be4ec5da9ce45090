"""Dagster assets, partitions, checks, jobs and sensors. They only call the library and report metadata."""

import warnings

import dagster as dg

# Dagster warns that range backfills are in beta. Its version is pinned, so users can ignore that.
warnings.filterwarnings("ignore", category=dg.BetaWarning)
