"""Read-only clients for GitHub and GitLab, which fetch only what changed. `download.py` has the order."""
