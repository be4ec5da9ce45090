"""Times the sentence encoder on the notes of the model-written threads: `python benchmarks/encoder.py`."""

import resource
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from lore_pipelines.discourse.model.training import read_written_examples
from lore_pipelines.llm.encoder.embeddings import find_fetched_encoder

if __name__ == "__main__":
    fetched = find_fetched_encoder() or sys.exit("Run `lore models fetch` first.")
    notes = sorted({note.body for example in read_written_examples() for note in example.input.notes})
    with tempfile.TemporaryDirectory() as folder:
        encoder = replace(fetched, cache_folder=Path(folder))
        for name, texts in [("loading", [""]), ("new", notes), ("known", notes)]:
            started = time.process_time()
            encoder.encode(texts)
            print(f"{name}: {1000 * (time.process_time() - started) / len(texts):.2f} CPU ms a text")
    print(f"{len(notes)} texts; at most {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
