"""A system's predictions beside the gold, and what is known of its training, from a run or from files."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lab.corpus import Corpus, read_corpus, read_predictions
from lab.corpus.corpus import mentions_in
from lab.corpus.formats import native
from lab.document import Document, annotated, with_types
from lab.errors import LabError
from lab.questions import QuestionSettings
from lab.runs.corpus import run_corpus
from lab.runs.folder import RunFolder, RunRecord
from lab.scoring.pairing import pair_documents


@dataclass(frozen=True)
class Outputs:
    """`pairs` holds each gold document with its prediction, once for every run that is pooled."""

    pairs: list[tuple[Document, Document]]
    split: str
    language: str | None = None
    glossary: str | None = None
    train: list[Document] | None = None
    train_mentions: Mapping[str, int] = field(default_factory=dict)
    questions: Mapping[str, str] = field(default_factory=dict)
    pooled: tuple["Outputs", ...] = ()
    seed: int = 1

    @classmethod
    def pool(cls, runs: Sequence["Outputs"]) -> "Outputs":
        """The seeds of one setting. All but the pairs is the first one's."""
        return replace(runs[0], pairs=[pair for run in runs for pair in run.pairs], pooled=tuple(runs))

    @classmethod
    def merge_folds(cls, folds: Sequence[tuple["Outputs", Collection[str]]]) -> "Outputs":
        """From each fold's outputs and few-shot types: every type as it was while few-shot."""

        def merged(side: int) -> list[Document]:
            by_fold = [with_types((pair[side] for pair in fold.pairs), types) for fold, types in folds]
            return [
                replace(copies[0], mentions=tuple(mentions_in(copies)))
                for copies in zip(*by_fold, strict=True)
            ]

        train = [document for fold, types in folds for document in with_types(fold.train or (), types)]
        return replace(
            folds[0][0],
            pairs=list(zip(merged(0), merged(1), strict=True)),
            train=train or None,
            train_mentions={},  # those of a few-shot type say nothing of how frequent it is
            questions={
                name: text for fold, types in folds for name, text in fold.questions.items() if name in types
            },
        )

    @property
    def runs(self) -> tuple["Outputs", ...]:
        """Each with its own training set and questions, which in an episode differ by seed."""
        return self.pooled or (self,)

    def with_corpus(self, corpus: Corpus) -> "Outputs":
        train = annotated(corpus.splits.get("train", ()))
        return replace(
            self,
            language=self.language or corpus.language,
            glossary=self.glossary or corpus.glossary,
            train=train or None,
            train_mentions=self.train_mentions or Counter(mention.type for mention in mentions_in(train)),
        )


@dataclass(frozen=True, eq=False)
class ReadKeys:
    """The keys of corpus.yaml that say how to read the gold, and how to read files of predictions."""

    gold: Mapping[str, Any] = field(default_factory=dict)
    predicted: Mapping[str, Any] = field(default_factory=dict)


NO_KEYS = ReadKeys()


def read_outputs(
    path: Path | str,
    gold: Path | str | None = None,
    split: str | None = None,
    language: str | None = None,
    on_note: Callable[[str], object] = warnings.warn,
    keys: ReadKeys = NO_KEYS,
) -> Outputs:
    """Of a run's folder, where `gold` says where its corpus has moved to, or of predictions for `gold`."""
    path, gold = Path(path), Path(gold) if gold else None
    if (folder := RunFolder(path)).record_file.is_file():
        outputs = outputs_of_run(folder, split or "dev")
        try:
            return outputs.with_corpus(run_corpus(folder, gold))
        except LabError as error:
            if gold:
                raise
            on_note(f"Whatever needs the training set is left out; --gold can point to it. {error}")
            return outputs
    corpus, split = read_gold(path, gold, split, keys, language)
    predicted = read_predictions(path, corpus.split(split), split, on_note, **keys.predicted)
    return Outputs(pair_documents(corpus.split(split), predicted), split).with_corpus(corpus)


def read_gold(
    predictions: Path, gold: Path | None, split: str | None, keys: ReadKeys, language: str | None = None
) -> tuple[Corpus, str]:
    """The corpus and the split that a file of predictions is scored against."""
    if not predictions.exists():
        raise LabError(f"There is no file or folder {predictions}.")
    if gold is None:
        raise LabError(
            f"{predictions} is not a finished run. For predictions, name their corpus with --gold."
        )
    corpus = read_corpus(gold, language, scored=None if split is None else [split], **keys.gold)
    if split is None and len(corpus.splits) > 1:
        raise LabError(f"{gold} has the splits {', '.join(corpus.splits)}. Choose one with --split.")
    return corpus, split or next(iter(corpus.splits))


def outputs_of_run(folder: RunFolder, split: str) -> Outputs:
    """Needs only the folder."""
    pairs = pair_documents(*(list(native.read(file)) for file in kept_files(folder, split)))
    record = folder.record
    data = record.settings["data"]
    # Counts of some types alone would make rare ones the head.
    train_mentions = record.train_mentions if record.model.asked == "all" else {}
    known = data["language"], data["glossary"], None, train_mentions, record.questions
    return Outputs(pairs, split, *known, seed=record.settings["seed"])


def questions_of_run(record: RunRecord) -> QuestionSettings | None:
    """None for a model that reads no questions."""
    return getattr(record.model, "questions", None)


def control_of_run(record: RunRecord) -> str:
    """Which control it is. Empty for a real setting."""
    questions = questions_of_run(record)
    return questions.control_name if questions else ""


def kept_files(folder: RunFolder, split: str) -> tuple[Path, Path]:
    """A run's gold and predictions."""
    files = folder.gold_file(split), folder.predictions_file(split)
    if not all(file.is_file() for file in files):
        raise LabError(
            f"The run {folder.path.name} holds no {split} predictions beside their gold. "
            "A run keeps dev's, and test's where score_test is on."
        )
    return files
