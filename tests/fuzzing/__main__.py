"""Fuzzes the parsers for longer than the tests do, and also looks for inputs that take too long.

    python -m tests.fuzzing [TARGET...] [--seconds 10] [--seed 1] [--corpus FOLDER] [--out FOLDER]

`--corpus` has more inputs to start from. One input of each kind of finding is written to `--out`.
"""

import argparse
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from tests.fuzzing.targets import TARGETS

_TOO_SLOW_SECONDS = 1
_LONGEST_RUN = 20_000
"""The most times that one piece is repeated. Long repeats reveal code that takes quadratic time."""


class TooSlow(BaseException):
    """Interrupts a slow parser. It is not an `Exception`, which a parser might catch as damaged input."""


def interrupt(*_):
    raise TooSlow


def find_fault(target, data):
    """Returns where and how the target failed on this input, or None if it passed."""
    signal.setitimer(signal.ITIMER_PROF, _TOO_SLOW_SECONDS)
    try:
        target.check(data)
    except (Exception, TooSlow) as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = ([frame for frame in frames if "lore_pipelines" in frame.filename] or frames)[-1]
        return (
            f"{type(error).__name__} in {Path(last.filename).name} {last.name}",
            f"line {last.lineno}: {error}",
        )
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS))
    parser.add_argument("--seconds", type=float, default=10, help="of CPU time, for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--out", type=Path, default=Path(tempfile.gettempdir()))
    options = parser.parse_args()
    files = sorted(options.corpus.rglob("*")) if options.corpus else []
    corpus = [file.read_bytes() for file in files if file.is_file() and 0 < file.stat().st_size < 50_000]
    signal.signal(signal.SIGPROF, interrupt)
    found = set()
    for name in options.targets:
        target, count = TARGETS[name], 0
        target.check(target.seeds[0])
        end = time.process_time() + options.seconds
        inputs = target.make_inputs(options.seed, corpus, _LONGEST_RUN)
        while time.process_time() < end:
            count += 1
            if (fault := find_fault(target, data := next(inputs))) and fault[0] not in found:
                found.add(fault[0])
                (path := options.out / f"{name} {count}.bin").write_bytes(data)
                print(f"  {fault[0]}, {fault[1][:120]} ({path}, {len(data):,} bytes)", flush=True)
        print(f"{name:14} {count:8,} inputs", flush=True)
    sys.exit(bool(found))


main()
