"""The `local` backend's solver for coverage, and its training."""
