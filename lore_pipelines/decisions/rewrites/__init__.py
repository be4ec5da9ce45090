"""Carries decisions' IDs, and so their corrections, across a rebase, an amend or a squash.

`tracking` runs when a repository is read, and records in the ledger what each lost commit became.
`heirs` runs when the graph is linked, and gives the former IDs to the findings of the new commits.
"""
