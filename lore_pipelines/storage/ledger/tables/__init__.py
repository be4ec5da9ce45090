"""The ledger tables that all subjects share. A subject's own are in its `tables.py`."""
