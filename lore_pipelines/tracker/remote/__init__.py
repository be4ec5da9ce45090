"""Read-only clients for the REST APIs of GitHub and GitLab, which fetch only the items that changed."""
