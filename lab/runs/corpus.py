"""The corpus that a finished run was trained and scored on. No torch here."""

from contextlib import suppress
from pathlib import Path

from lab.config import read_yaml, validate
from lab.corpus import Corpus, load_corpus
from lab.corpus.sameness import describe_leaks
from lab.corpus.settings import DataSettings
from lab.errors import LabError
from lab.models.parts import known_questions
from lab.models.run_files import find_model
from lab.models.settings import START
from lab.runs.folder import RunFolder
from lab.runs.plan import RunPlan


def run_corpus(folder: RunFolder, moved_to: Path | None = None) -> Corpus:
    """With the run's own splits, subsets and support. A LabError if the data is gone or has changed."""
    corpus = _load(folder, moved_to)
    if change := _change(folder, corpus):
        raise LabError(change)
    return corpus


def data_change(folder: RunFolder) -> str | None:
    """A sentence, if the files no longer hold the run's data. Files that aren't at hand show no change."""
    try:
        if not _data_settings(folder).path.exists():
            return None
        return _change(folder, _load(folder))
    except LabError as error:
        return str(error)


def start_leaks(plan: RunPlan) -> list[str]:
    """A sentence for each scored split with texts that a run in `start_from` was trained on."""
    corpora = []
    for run in plan, *plan.needs:
        if need := run.needed.get(START):
            corpora.append(need.plan.corpus)
        elif (start := run.settings.model.saved_start) and RunFolder(start).record_file.is_file():
            with suppress(LabError):  # its data may be gone
                corpora.append(_load(RunFolder(start)))
    seen = [document for corpus in corpora for document in corpus.split("train")]
    splits = {name: plan.corpus.splits.get(name, ()) for name in ("dev", "test") if seen}
    return [
        leak
        for name, documents in splits.items()
        for leak in describe_leaks({"The train set of model.start_from": seen, name: documents})
    ]


def types_known_at_start(plan: RunPlan) -> set[str]:
    """Those that a model in `start_from` was trained on, under the names that the run gives them."""
    known: set[str] = set()
    for run in *plan.needs, plan:
        model = run.settings.model
        if need := run.needed.get(START):
            known |= set(need.plan.questions)
        elif model.saved_start:
            known |= set(known_questions(find_model(model.saved_start)))
        if start := getattr(model, "start_from", None):
            known |= {new for old, new in start.rename.items() if old in known}
    return known


def _data_settings(folder: RunFolder) -> DataSettings:
    """From the run file where there is one, since its paths follow a workspace that has moved."""
    values = read_yaml(folder.settings_file) if folder.settings_file.is_file() else folder.record.settings
    return validate(DataSettings, values.get("data"), folder.settings_file, folder.path)


def _load(folder: RunFolder, moved_to: Path | None = None) -> Corpus:
    try:
        data = _data_settings(folder)
        data = data.model_copy(update={"path": moved_to.resolve() if moved_to else data.path})
        return load_corpus(data, seed=folder.record.settings["seed"])
    except LabError as error:
        raise LabError(f"The data of the run {folder.path} can't be read as it was then: {error}") from error


def _change(folder: RunFolder, corpus: Corpus) -> str | None:
    then, now = folder.record.data, corpus.digests
    if not (changed := [split for split in then | now if then.get(split) != now.get(split)]):
        return None
    return (
        f"The data has changed since the run {folder.path}, in {' and '.join(changed)}, so its scores are of "
        f"the old data. To train on today's: lab train {folder.settings_file}"
    )
