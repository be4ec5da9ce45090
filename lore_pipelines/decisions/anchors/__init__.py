"""Ties each mined decision to the lines that it wrote, and finds those lines in today's files.

Lines are recognised by their content, not by their position. So they are found again after a move, a
reformat, a rebase, or a revert and a reapply, and finding them needs no pass over the history in between.
"""
