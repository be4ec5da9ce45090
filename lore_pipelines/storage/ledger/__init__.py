"""The ledger: the SQL database for data that cannot be recomputed, above all people's decisions."""
