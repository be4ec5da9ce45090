"""The words for what a commit did to some lines."""

from enum import StrEnum


class Change(StrEnum):
    WROTE = "wrote"
    CHANGED = "changed"
    REVERTED = "reverted"
    """It undid an earlier change of the lines."""
    REAPPLIED = "reapplied"
    """It brought back what a revert had removed."""
    REWORDED = "reworded"
    """It changed only spelling or small words of prose, or how code refers to the same things."""
    MOVED = "moved"
    RENAMED = "renamed"
    """It gave something in the lines another name."""
    ANNOTATED = "annotated"
    """It changed only types or comments."""
    FORMATTED = "formatted"

    @property
    def matters(self) -> bool:
        """Whether the lines do or say something else afterwards."""
        return self in (Change.WROTE, Change.CHANGED, Change.REVERTED, Change.REAPPLIED)
