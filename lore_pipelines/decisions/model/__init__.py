"""The `decision` task: whether a commit message or a pull request records a decision, and which."""
