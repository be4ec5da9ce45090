"""The data that each task's `train(data, output)` function is given."""

from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.errors import UsageError
from lore_pipelines.llm.encoder.embeddings import Encoder

EXAMPLES = Path(__file__).parents[2] / "data" / "training"


@dataclass(frozen=True)
class TrainingData:
    encoder: Encoder
    public_folders: tuple[Path, ...] = ()
    """Folders with other people's labelled files and repositories, which are not part of this project."""
    examples_folder: Path = EXAMPLES
    """This project's own model-written and model-labelled examples."""

    def locate_public(self, name: str) -> Path:
        """Returns the file or clone of that name from the first public folder that has one."""
        for folder in self.public_folders:
            if (folder / name).exists():
                return folder / name
        raise UsageError(
            f"Training needs {name}, which is in no folder given with --data",
            "docs/local-models.md says where it comes from.",
        )
