from dataclasses import dataclass, replace

import pyarrow as pa
import pytest

from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import WHOLE, Grain, Increment, Output, Stage
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class Word:
    id: str
    letters: tuple[str, ...]


WORDS, FIXED = Table("words", Word), Table("fixed", Word)


class Speller:
    """A stage that spells its inputs, and notes how it was asked to."""

    def __init__(self, home):
        self.home, self.calls = home, []
        self.inputs = {f"k{number:02}": "word" for number in range(30)}
        self.stage = Stage(
            "spelling",
            Grain.WHOLE,
            (),
            (WORDS, FIXED),
            lambda _: {WHOLE: repr(self.inputs)},
            self.build,
            increment=Increment(self.list_keys, self.update),
        )

    def list_keys(self, *_):
        return pa.table({"key": list(self.inputs), "digest": list(self.inputs.values())})

    def spell(self, keys):
        return [Word(key, tuple(self.inputs[key])) for key in sorted(keys)]

    def build(self, *_):
        self.calls.append("build")
        return Output({WORDS: self.spell(self.inputs), FIXED: [Word("fixed", ())]})

    def update(self, home, _, changes):
        self.calls.append((set(changes.changed), set(changes.removed)))
        rows = query(
            "FROM old WHERE id NOT IN $keys UNION ALL FROM new ORDER BY id",
            old=home.lake.read_arrow(WORDS, WHOLE),
            new=WORDS.to_arrow(self.spell(changes.changed)),
            keys=list(changes.keys),
        )
        return Output({WORDS: rows})

    def run(self, **options):
        (built,) = build_stage(self.home, self.stage, **options)
        return built.receipt


@pytest.fixture
def speller(home):
    speller = Speller(home)
    speller.run()
    return speller


def test_an_update_gets_the_keys_that_changed_and_gives_the_version_of_a_full_build(speller):
    speller.inputs |= {"k01": "edited", "new": "added"}
    del speller.inputs["k02"]

    updated, rebuilt = speller.run(), speller.run(force=True)

    assert speller.calls == ["build", ({"k01", "new"}, {"k02"}), "build"]
    assert (updated.version, updated.counts) == (rebuilt.version, rebuilt.counts)


def test_a_table_has_a_version_of_its_own(home, speller):
    before = [home.lake.read_versions("spelling", table) for table in (WORDS, FIXED)]
    speller.inputs["k01"] = "edited"
    speller.run()

    assert home.lake.read_versions("spelling", WORDS) != before[0]
    assert home.lake.read_versions("spelling", FIXED) == before[1]


@pytest.mark.parametrize("file", ["_keys/spelling/all.parquet", "words/all.parquet"])
def test_a_damaged_file_means_a_full_build(home, speller, file):
    home.lake.folder.write(file, b"junk")
    speller.inputs["k01"] = "edited"
    speller.run()

    assert speller.calls == ["build", "build"]


def test_new_code_means_a_full_build(speller):
    speller.stage = replace(speller.stage, version=2)
    speller.run()

    assert speller.calls == ["build", "build"]


def test_global_statistics_rest_until_a_tenth_of_the_keys_has_changed(speller):
    speller.stage = replace(speller.stage, increment=replace(speller.stage.increment, is_exact=False))
    drifts = []
    for key in ["k01", "k02", "k03", "k04"]:
        speller.inputs[key] = "edited"
        drifts.append(speller.run().drift)

    assert drifts == [1, 2, 3, 0]


def test_a_stage_that_finds_its_own_changes_is_updated_without_a_fingerprint_until_a_rebuild(home, speller):
    increment = Increment(None, speller.update)
    speller.stage = replace(speller.stage, fingerprint=lambda _: {WHOLE: None}, increment=increment)
    speller.run(force=True)
    speller.run()
    home.lake.outdate_receipts("spelling")
    speller.run()

    assert speller.calls == ["build", "build", (set(), set()), "build"]
