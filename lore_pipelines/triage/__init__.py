"""Triage: what each issue and merge request needs, how they relate, and which deserve attention first.

`model/` finds one item's intent, `duplicates/` compares items, and `reports.py` writes Markdown. The modules
here combine the results with the tracker's history and with people's corrections.
"""
