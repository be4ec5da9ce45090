"""Actions that erase mail for good, and that let it be imported again."""

from lore_pipelines.erasure import eraser, journal

forget = eraser.forget
finish_erasures = eraser.finish_erasures
lift_marks = journal.lift_marks
