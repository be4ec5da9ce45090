"""What a subject's `train` function is given."""

from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.errors import UsageError
from lore_pipelines.llm.encoder.embeddings import Encoder

EXAMPLES = Path(__file__).parents[2] / "data" / "training"


@dataclass(frozen=True)
class Materials:
    encoder: Encoder
    public: tuple[Path, ...] = ()
    """Folders with other people's labelled files and repositories, which are not part of this project."""

    def locate(self, name: str) -> Path:
        """A public file or clone."""
        for folder in self.public:
            if (folder / name).exists():
                return folder / name
        raise UsageError(
            f"Training needs {name}, which is in no folder given with --data",
            "docs/local-models.md says where it comes from.",
        )
