"""The four stores: files, ledger, lake and index. No subject's rules belong here."""
