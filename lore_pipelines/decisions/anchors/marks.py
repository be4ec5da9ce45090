"""The lines that a change wrote or deleted, in the form in which they are looked for."""

from dataclasses import dataclass
from typing import Annotated

from lore_pipelines.decisions.anchors.listing import Excerpt


@dataclass(frozen=True)
class Mark:
    """One line that a change wrote."""

    path: Annotated[str, "The file, as it was named then."]
    excerpt: Excerpt
    digest: Annotated[int, "A checksum of the line's tokens."]
    is_telling: Annotated[bool, "Whether it can be recognised without its neighbours."]
    is_named: Annotated[bool, "Whether it has a word that the change brought in and its title names."]
    essence: Annotated[tuple[str, ...], "The tokens without which an edited line is no longer this line."]


@dataclass(frozen=True)
class Imprint:
    """What one change did to the code."""

    key: Annotated[str, "The source that states the decision, or `file:` and the path of a deleted file."]
    basis: Annotated[str, "A hash of all that it was made from."]
    commit: Annotated[str, "The change's last commit."]
    rank: Annotated[int, "What its files are: 0 code, 1 a specification, 2 CI, 3 manuals, 4 tests."] = 0
    marks: Annotated[tuple[Mark, ...], "The lines that it wrote."] = ()
    deletions: Annotated[tuple[Mark, ...], "The lines that it deleted, if it is a removal."] = ()
    replaced: Annotated[tuple[int, ...], "The checksums of all the lines that it deleted or changed."] = ()
    words: Annotated[tuple[str, ...], "The words of its title."] = ()
    names: Annotated[tuple[str, ...], "Those of `words` that it brought into the code."] = ()
    subjects: Annotated[tuple[str, ...], "Those of `names` that are a library or a number."] = ()
    dropped: Annotated[tuple[str, ...], "Those of `words` that are a library which it took out."] = ()
    is_unread: Annotated[bool, "Whether git lacks the change's content, as in a partial clone."] = False

    @property
    def is_deleted_file(self) -> bool:
        return self.key.startswith("file:")
