"""A small workspace from which a reviewer can rebuild a study's tables."""

import os
import shlex
import shutil
from bisect import bisect_left, bisect_right
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import regex

from lab import __version__
from lab.corpus.formats import native
from lab.corpus.reading import inputs_of
from lab.document import Document, Mention
from lab.errors import LabError
from lab.files import write_text
from lab.language import UNKNOWN, get_language
from lab.runs.folder import RunFolder, RunRecord
from lab.study.file import Study
from lab.study.folder import StudyFolder
from lab.study.results import StudyResults
from lab.study.space import as_text
from lab.workspace import Workspace

_README = """# The runs of the study {name}

MRC Lab {version} rebuilds the study's report, with its tables, from this folder:

```sh
{command}
```

`runs/` has each run's record, predictions and gold, and no weights. {text}
{credit}"""
_WITH_TEXT = "Tables that need the training set, such as the overlap's, read the corpus at `data.path`."
_WITHOUT_TEXT = (
    "Every letter of the texts is masked and the questions are withheld, so the tables that need the "
    "corpus's words are left out."
)
_DOTS = str.maketrans("01", "·…")  # a withheld question is a number with no word in it
_LETTER = regex.compile(r"[\p{L}\p{M}\p{N}]")


def write_bundle(results: StudyResults, destination: Path | str, with_text: bool = True) -> int:
    """Write a new folder, and tell how many runs it has. Without text, only the study file's own is in it."""
    destination = Path(destination).resolve()
    if destination.exists() and not (destination.is_dir() and not any(destination.iterdir())):
        raise LabError(f"{destination} already exists. Name a new folder.")
    if not results.ranked:
        raise LabError(
            f"The study {results.study.name} has no finished trial to bundle. `lab study plan` shows why."
        )
    finished = {run.folder: run.record for run in results.runs_and_needs if run.record}
    destination.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=destination.parent, prefix=".bundle-") as scratch:
        bundle, questions = Workspace(Path(scratch, "bundle")), {"": ""}
        for run, record in finished.items():
            _copy_run(run, record, RunFolder(bundle.runs / run.path.name), None if with_text else questions)
        _write_study(results, bundle, with_text)
        if destination.exists():
            destination.rmdir()
        bundle.root.rename(destination)
    return len(finished)


def _write_study(results: StudyResults, bundle: Workspace, with_text: bool) -> None:
    study, root = results.study, results.workspace.root.resolve()
    is_inside = study.file.resolve().is_relative_to(root)
    file = study.file.resolve().relative_to(root) if is_inside else Path("studies", study.file.name)
    copies = {study.file: file}
    if with_text and is_inside:  # where the study file's relative paths find them
        inputs = (path.resolve() for path in _data_files(study))
        copies |= {path: path.relative_to(root) for path in inputs if path.is_relative_to(root)}
    for source, place in copies.items():
        (bundle.root / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, bundle.root / place)
    bundle.mlruns.mkdir()  # which marks a workspace
    changes = {
        "file": file.as_posix(),
        "finalists": [result.trial for result in results.finalists],
        "failures": dict.fromkeys(results.state.failures, "It failed."),  # a cause may quote anything
    }
    StudyFolder(bundle, study.name).write(results.state.model_copy(update=changes))
    command = ["lab", "report", file.as_posix(), *([] if with_text else ["--no-text"])]
    for path, value in study.overrides.items():
        command += ["--set", f"{path}={as_text(value)}"]
    credits = {record.credit for trial in results.trials for record in trial.records if record.credit}
    readme = _README.format(
        name=study.name,
        version=__version__,
        command=shlex.join(command),
        text=_WITH_TEXT if with_text else _WITHOUT_TEXT,
        credit="".join(f"\nThe data: {credit}\n" for credit in sorted(credits)),
    )
    write_text(bundle.root / "README.md", readme)


def _data_files(study: Study) -> set[Path]:
    """Those that are at hand."""
    files: set[Path] = set()
    for data in {run.data for run in study.spanning_runs}:
        with suppress(LabError, OSError):
            files.update(path for path in inputs_of(data) if path.is_file())
    return files


def _copy_run(source: RunFolder, record: RunRecord, copy: RunFolder, withheld: dict[str, str] | None) -> None:
    """`withheld` gathers what stands for each question, if the text is left out."""
    record = record.model_copy(update={"settings": _with_relative_paths(record.settings, source.path)})
    copy.write_record(record if withheld is None else _without_text(record, withheld))
    language = record.identity.get("language") or record.settings["data"].get("language") or UNKNOWN
    for split in ("dev", "test") if record.test else ("dev",):
        for file in source.gold_file(split), source.predictions_file(split), source.ranking_file(split):
            if not file.exists():
                continue
            if withheld is None or file == source.ranking_file(split):  # which holds only numbers
                shutil.copyfile(file, copy.path / file.name)
            else:
                native.write(
                    (_masked(document, language) for document in native.read(file)), copy.path / file.name
                )


def _with_relative_paths(value: Any, folder: Path) -> Any:
    """An absolute path would name the author to a reviewer, and miss the bundle's copy of the corpus."""
    if isinstance(value, dict):
        return {key: _with_relative_paths(item, folder) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_relative_paths(item, folder) for item in value]
    if isinstance(value, str) and Path(value).is_absolute() and Path(value).name:
        return Path(os.path.relpath(value, folder.resolve())).as_posix()
    return value


def _without_text(record: RunRecord, withheld: dict[str, str]) -> RunRecord:
    """Questions quote the corpus. Equal ones stay equal, which decides the settings that are compared."""
    questions = {
        name: withheld.setdefault(question, " ".join(f"{len(withheld):b}".translate(_DOTS)))
        for name, question in record.questions.items()
    }
    # So that nothing is ever measured between the masked texts and the real corpus.
    data = {split: f"masked {digest}" for split, digest in record.data.items()}
    return record.model_copy(update={"questions": questions, "identity": {}, "data": data})


def _masked(document: Document, language: str) -> Document:
    text, gaps = _mask(document.text, language)

    def moved(start: int, end: int) -> tuple[int, int]:
        return start + bisect_right(gaps, start), end + bisect_left(gaps, end)

    mentions = tuple(
        Mention.from_spans((moved(*span) for span in mention.spans), mention.type, mention.confidence)
        for mention in document.mentions or ()
    )
    return replace(
        document, text=text, mentions=mentions, sentences=tuple(moved(*span) for span in document.sentences)
    )


@lru_cache(maxsize=2**16)  # every run has the same texts
def _mask(text: str, language: str) -> tuple[str, list[int]]:
    """With a space put between any words that had none, as in Thai, so that a mention keeps its length in
    words. The second value is where."""
    starts = (start for start, _ in get_language(language).words(text) if start)
    gaps = [start for start in starts if _LETTER.match(text[start - 1]) and _LETTER.match(text[start])]
    masked = _LETTER.sub("x", text)
    return " ".join(masked[start:end] for start, end in zip([0, *gaps], [*gaps, None], strict=True)), gaps
