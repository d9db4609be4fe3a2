"""Copying the embedded demo and starter studies into a user's folder. Nothing is ever overwritten."""

from pathlib import Path

from lab.errors import LabError
from lab.files import RESOURCES, files_under, write_bytes

_WORKSPACE_FOLDERS = ("studies", "mlruns", "reports", "notebooks", "data")


def init_workspace(root: Path | str) -> list[Path]:
    """Make a workspace's folders, starter studies and notebooks, and give the files that were new."""
    root, sources = Path(root), {name: _starters(name) for name in ("studies", "notebooks")}
    for name in _WORKSPACE_FOLDERS:
        (root / name).mkdir(parents=True, exist_ok=True)
    return [file for name, source in sources.items() for file in _copy_missing(source, root / name)]


def copy_demo(root: Path | str) -> Path:
    """Put the demo's study and corpus in `root`/demo, and give the study file."""
    _copy_missing(RESOURCES / "demo", Path(root, "demo"))
    return Path(root, "demo", "demo.yaml")


def _starters(name: str) -> Path:
    """A wheel has them inside the package, and a checkout beside it."""
    for folder in RESOURCES / name, RESOURCES.parent.parent / name:
        if folder.is_dir():
            return folder
    raise LabError(f"This copy of the lab lacks its starter {name}, in {RESOURCES / name}. Install it again.")


def _copy_missing(source: Path, destination: Path) -> list[Path]:
    written = []
    for file in files_under(source):
        copy = destination / file.relative_to(source)
        # In a checkout, Jupyter leaves its own copies beside the notebooks.
        if not copy.exists() and file.parent.name != ".ipynb_checkpoints":
            write_bytes(copy, [file.read_bytes()])
            written.append(copy)
    return written
