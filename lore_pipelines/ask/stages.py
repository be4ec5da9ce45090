"""The stage that gives the index's passages their vectors."""

from lore_pipelines.ask.records import VECTORS
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import find_passage_encoders
from lore_pipelines.search.months import read_months
from lore_pipelines.stages.stage import Grain, Output, Stage


def _count_chunks(home: Home) -> dict[str, int]:
    with home.index.connect() as connection:
        return {name: month.chunks for name, month in read_months(connection).items()}


def _fingerprint(home: Home) -> dict[str, str]:
    if not (models := [encoder.model.fingerprint for encoder in find_passage_encoders(home)]):
        return {}
    with home.index.connect() as connection:
        return {name: hash_values(models, month.checksum) for name, month in read_months(connection).items()}


def _build(home: Home, month: str) -> Output:
    from lore_pipelines.ask.encoding import encode_month

    encoders = find_passage_encoders(home)
    rows, encoded = encode_month(home, encoders, month)
    passages = sum(row.model == encoders[0].model.repository for row in rows)
    return Output({VECTORS: rows}, {"passages": passages, "encoded": encoded})


def _is_intact(home: Home) -> bool:
    if not (built := home.lake.stamp_receipts(VECTORS.name)):
        return True
    from lore_pipelines.ask.vector_store import open_store

    for encoder in find_passage_encoders(home):
        with open_store(home, encoder) as store:
            if built.keys() - store.read_checksums().keys():
                return False
    return True


def _discard(home: Home, month: str) -> None:
    from lore_pipelines.ask.vector_store import open_store

    for encoder in find_passage_encoders(home):
        with open_store(home, encoder) as store:
            store.delete_month(month)


PASSAGE_VECTORS = Stage(
    name=VECTORS.name,
    grain=Grain.MONTH,
    reads=("search_index",),
    tables=(VECTORS,),
    fingerprint=_fingerprint,
    build=_build,
    is_intact=_is_intact,
    discard=_discard,
    target="passages",
    weigh=_count_chunks,
)
