"""An ensemble's members, from runs and from other systems' files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from lab.corpus import load_corpus, read_predictions
from lab.corpus.corpus import types_in
from lab.document import Document, Mention
from lab.errors import LabError
from lab.models.baselines.ensemble_settings import EnsembleSettings, MemberSettings, role_of
from lab.models.catalogue import load_saved_model
from lab.models.model import Model
from lab.models.run_files import RunFiles
from lab.models.task import Task
from lab.scoring.pairing import pair_documents

Known = dict[str, tuple[Mention, ...]]  # by the text's digest, so that a saved ensemble quotes nothing


@dataclass
class Member:
    """What it has predicted already, and its model, for other texts."""

    known: Known
    model_folder: Path | None = None
    device: str = "auto"

    @classmethod
    def of(cls, predicted: Iterable[Document], model_folder: Path | None, device: str = "auto") -> "Member":
        known = {text_digest(document): document.mentions or () for document in predicted}
        return cls(known, model_folder, device)

    @cached_property
    def model(self) -> Model:
        assert self.model_folder
        return load_saved_model(self.model_folder, self.device)


def text_digest(document: Document) -> str:
    return sha256(document.text.encode(errors="surrogatepass")).hexdigest()[:32]


def gather_members(
    settings: EnsembleSettings, task: Task, trained: Mapping[str, RunFiles], device: str
) -> dict[str, Member]:
    """Those from outside, and those of the ensemble's own that `trained` holds."""
    members = {}
    for name, source in settings.members.items():
        run = RunFiles(source.run) if source.run else trained.get(role_of(name))
        try:
            if run or source.dev:
                members[name] = _gather(task, source, run, device)
        except LabError as error:
            raise LabError(f"model.members.{name}: {error}") from error
    return members


def _gather(task: Task, source: MemberSettings, run: RunFiles | None, device: str) -> Member:
    weights = run.model_folder if run and run.has_weights else None
    files = _files_of_run(run, task) if run else {"dev": source.dev, "test": source.test}
    predicted: list[Document] = []
    for split in task.scored_splits:
        if file := files.get(split):
            # A run's ids may be another copy's, and its digest has vouched for its texts.
            predicted += read_predictions(file, (), split) if run else _read_outside(file, task, split)
        elif not weights:
            raise LabError(f"It has no predictions for {split}.")
    if (found := types_in(predicted)) and found.isdisjoint(task.types):
        raise LabError(f"None of its types ({', '.join(sorted(found))}) is one of the corpus's. Rename them.")
    return Member.of(predicted, weights, device)


def _files_of_run(run: RunFiles, task: Task) -> dict[str, Path | None]:
    """Its predictions of those splits that it shares with the task."""
    digests = run.summary.data
    shared = [name for name, digest in task.corpus.digests.items() if digests.get(name) == digest]
    if "dev" not in shared:
        raise LabError(f"The run {run.path} has another dev set, and may have been trained on this one.")
    if task.score_test and "test" not in shared and "train" not in shared:
        raise LabError(
            f"The run {run.path} has other train and test sets, and may have been trained on this test set."
        )
    return {split: file for split in shared if (file := run.predictions_file(split)).is_file()}


def _read_outside(file: Path, task: Task, split: str) -> list[Document]:
    """The file may cover the whole split where the run takes only some of its documents."""
    data, gold = task.data, task.corpus.split(split)
    uncut = data.model_copy(update={"dev_documents": None, "shots": None, "cut_dev": False})
    own = {document.id for document in gold}
    left_out = {
        document.id: document for document in load_corpus(uncut).split(split) if document.id not in own
    }
    read = read_predictions(file, [*gold, *left_out.values()], split)
    predicted = [document for document in read if document.id not in left_out]
    if read and not predicted and data.shots is not None and data.cut_dev:
        raise LabError(
            f"{file} has whole documents, but data.cut_dev cuts dev into sentences. "
            "Turn it off, or predict the dev.gold.jsonl of a run on this data."
        )
    pair_documents(gold, predicted)
    return predicted
