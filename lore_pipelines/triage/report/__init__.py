"""The triage report, as Markdown files: a summary, a page for each item, and briefs for the top items."""
