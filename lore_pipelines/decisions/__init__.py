"""The decision graph of a git repository, which says why its code is as it is.

`git` reads the repository, `parsers` find the decisions that it states, `model` finds those in commit
messages, `linker` joins all findings into a graph, `report` writes it out, and `queries` answer from it.
"""
