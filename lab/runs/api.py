"""What users do with a single run. Torch is imported only once the input has passed its checks."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from lab.config import validate
from lab.corpus import stream_documents
from lab.corpus.audit import training_notes
from lab.document import Document
from lab.errors import LabError, suggest
from lab.models.kinds import reader_kinds
from lab.models.manifest import Manifest
from lab.models.parts import sources_of
from lab.models.run_files import find_model
from lab.progress import OnNote, Progress, part_of, silent
from lab.runs.corpus import start_leaks
from lab.runs.folder import RunFolder, check_needs
from lab.runs.plan import plan_run
from lab.runs.settings import RunSettings, read_run_settings
from lab.workspace import Workspace

if TYPE_CHECKING:
    from lab.models.model import Model
    from lab.models.reader import Reader

# Chunks grow, so that the first line comes soon and later ones batch well. Memory stays flat beyond the last.
_FIRST_CHARACTERS, _CHARACTERS_AT_ONCE = 10_000, 1_000_000


def train(
    run: Path | str | Mapping[str, Any] | RunSettings,
    runs_folder: Path | str | None = None,
    progress: Progress = silent,
    on_note: OnNote = warnings.warn,
    retrain: bool = False,
) -> RunFolder:
    """Train a run in the workspace's runs/ folder, unless an equal one is already there with its weights.

    `run` is a run file, or the same settings as a mapping.
    """
    if isinstance(run, Mapping):
        run = validate(RunSettings, run, "The run")
    plan = plan_run(run if isinstance(run, RunSettings) else read_run_settings(run))
    runs = Path(runs_folder or Workspace.find().runs)
    folder = RunFolder.of(plan, runs)
    if retrain or not folder.satisfies(plan, weights=True):
        check_needs(plan, runs)
        from lab.runs.execution import check_run, execute

        check_run(plan, runs)
        for note in *training_notes(plan.corpus), *start_leaks(plan):
            on_note(note)
        execute(plan, runs, progress, weights=True, retrain=retrain)
    folder.keep_file.touch()
    return folder


train_run = train


def load_model(folder: Path | str, device: str = "auto", precision: str | None = None) -> "Model":
    """The model of a run's folder, or an exported one. `precision` replaces its own."""
    Manifest.read(model_folder := find_model(Path(folder)))
    from lab.models.catalogue import load_saved_model

    model = load_saved_model(model_folder, device)
    if precision:
        model.set_precision(precision)
    return model


def load_reader(folder: Path | str, device: str = "auto", type: str | None = None) -> "Reader":
    """A model that reads questions. Of a taught one, the part that answers `type`, or else the newest."""
    manifest = Manifest.read(whole := find_model(Path(folder)))
    if type is not None and type not in manifest.part_of_type:
        raise LabError(f"The model has no question for '{type}'. {suggest(type, manifest.part_of_type)}")
    check_reader(part := manifest.parts(whole)[-1 if type is None else manifest.part_of_type[type]], folder)
    from lab.models.catalogue import load_part

    return cast("Reader", load_part(part, device))


def check_reader(folder: Path, name: Path | str) -> None:
    if not (settings := Manifest.read(folder).settings).reads_questions:
        raise LabError(f"{name} is a {settings.kind} model, which reads no questions. Use {reader_kinds()}.")


def predict_files(
    folder: Path | str,
    files: Sequence[Path | str],
    split: str | None = None,
    threshold: float | None = None,
    device: str = "auto",
    on_note: OnNote = warnings.warn,
    progress: Progress = silent,
    precision: str | None = None,
    **reading: Any,
) -> Iterator[Document]:
    """Predictions for raw texts or corpora, in order, as they are made. `reading` says what the files are."""
    paths = [Path(file) for file in files]
    for path in paths:
        if not path.exists():
            raise LabError(f"There is no file or folder {path}.")
    # Every folder is listed now, before the first prediction is written into one.
    streams = [stream_documents(path, split, on_note, **reading) for path in paths]
    model = load_model(folder, device, precision)
    if len(sources_of(find_model(Path(folder)))) > 1:
        on_note(f"This run finds only {', '.join(model.types)}. To add its trunk's types: lab export")
    names = Counter(path.name for path in paths)
    documents = (
        replace(document, id=str(path)) if document.id == path.name and names[path.name] > 1 else document
        for path, stream in zip(paths, streams, strict=True)
        for document in stream
    )
    done = 0
    for chunk in _chunks(documents):
        report = part_of(progress, 0, 1, f"documents {done + 1} to {done + len(chunk)}")
        report("", 0)
        yield from model.predict(chunk, threshold, report)
        done += len(chunk)


def _chunks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    chunk, size, limit = [], 0, _FIRST_CHARACTERS
    for document in documents:
        chunk.append(document)
        size += len(document.text) + 1
        if size >= min(limit, _CHARACTERS_AT_ONCE):
            yield chunk
            chunk, size, limit = [], 0, 4 * size
    if chunk:
        yield chunk
