"""A trained model's README.md, and whether the model may repeat real records."""

from pathlib import Path

from turnwright.schemas.manifest import Manifest
from turnwright.schemas.results import Training
from turnwright.store.edits import renew_card
from turnwright.store.results import read_result
from turnwright.store.templating import render


def learns_real_data(manifest: Manifest, *starts: str) -> bool:
    """From this run, or from an earlier training of the folders that it starts from."""
    records = (Path(start).expanduser() / "training.json" for start in starts)
    return manifest.holds_real_data() or any(
        read_result(file, Training).real_data for file in records if file.is_file()
    )


def write_model_card(out: Path, training: Training, manifest: Manifest, base: str) -> None:
    name = None if Path(base).is_dir() else base
    card = render("model_card.md.jinja", training=training, manifest=manifest, base=name)
    renew_card(out / "README.md", card, out / ".card.md")
