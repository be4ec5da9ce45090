"""The lake table of passage vectors."""

from dataclasses import dataclass
from typing import Annotated

from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class PassageVector:
    kind: Annotated[str, "The kind of the record, as `lore search` gives it."]
    id: Annotated[str, "The ID of the record."]
    project: Annotated[str | None, "The record's tracker or repository."]
    text: Annotated[str, "What was encoded: the record's title, or a few of its sentences."]
    model: Annotated[str, "The encoder. Only the vectors of one encoder can be compared."]
    vector: Annotated[bytes, "384 signed bytes. Only its direction counts, so compare vectors by cosine."]


VECTORS = Table("passage_vectors", PassageVector)
