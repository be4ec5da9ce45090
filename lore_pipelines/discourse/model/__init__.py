"""The `local` backend's reader of threads: two linear models over cues, structure and words."""
