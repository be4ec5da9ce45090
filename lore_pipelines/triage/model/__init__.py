"""The `intent` task: what does the author of one issue or merge request need?"""
