# The hooks run the project's own tools through uv, so their versions are those in uv.lock.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: uv run --locked ruff check --fix --force-exclude
        language: system
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: uv run --locked ruff format --force-exclude
        language: system
        types: [python]
        require_serial: true
      - id: import-linter
        name: import-linter
        entry: uv run --locked lint-imports --no-logo
        language: system
        files: ^(lore_pipelines|assets|resources)/.*\.py$|^pyproject\.toml$
        pass_filenames: false
      - id: mypy
        name: mypy
        entry: uv run --locked mypy
        language: system
        files: ^(lore_pipelines|assets|resources)/.*\.py$
        pass_filenames: false
