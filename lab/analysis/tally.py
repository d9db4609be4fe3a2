"""Systems' mentions, counted by document and type."""

import json
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lab.analysis.outputs import asked_by, kept_files, read_gold
from lab.analysis.systems import System, record_at
from lab.corpus import read_predictions
from lab.document import Document, annotated
from lab.errors import LabError
from lab.files import open_text
from lab.runs.folder import RunFolder
from lab.scoring import find_metric
from lab.scoring.pairing import pair_documents
from lab.scoring.significance import Counts, Resampling, resample

_Mentions = set[tuple[Any, ...]]  # a document's, each as its type and then its offsets
_Line = tuple[str, str, _Mentions]  # a document's id, text and mentions
_GROUP_OF = {"few_shot_macro_f1": "few_shot", "general_macro_f1": "frequent"}


@dataclass(frozen=True)
class Tally:
    """Of the types that `metric` scores."""

    metric: str
    split: str
    types: list[str]
    gold: np.ndarray  # [documents, types]
    counts: list[Counts]  # one for each system

    def resample(self) -> Resampling:
        return resample(self.gold, self.counts, None if self.metric == "micro_f1" else self.gold.sum(0) > 0)


def tally(
    systems: Sequence[System],
    metric: str,
    split: str | None = None,
    gold: Path | None = None,
    on_note: Callable[[str], object] = warnings.warn,
) -> Tally:
    """Count every system on the same documents. Files of predictions need `gold`."""
    find_metric(metric)
    paths = [path for system in systems for _, path in sorted(system.paths.items())]
    records = {path: record for path in paths if (record := record_at(path))}
    files = [path for path in paths if path not in records]
    _check_asked({*map(asked_by, records.values()), *["all"] * bool(files)}, metric)
    groups = {tuple(sorted(record.few_shot_types)) for record in records.values()}
    if len(groups) > 1:
        raise LabError("The runs name different few-shot types, so their scores don't compare.")
    few_shot_types = next(iter(groups), ())

    def scored(lines: Iterable[_Line]) -> list[_Line]:
        if (group := _GROUP_OF.get(metric)) is None:
            return list(lines)
        return [
            (id, text, {each for each in mentions if (each[0] in few_shot_types) == (group == "few_shot")})
            for id, text, mentions in lines
        ]

    read: dict[Path, tuple[_Split, dict[str, _Mentions]]] = {}
    if files:
        corpus, name = read_gold(files[0], gold, split)
        split = split if records else name  # a lone gold file's split has no name that a run knows
        few_shot_types = few_shot_types if records else corpus.few_shot_types
        documents = corpus.split(name)
        truth = _Split.of(scored(map(_line, annotated(documents))))
        for path in files:
            pairs = pair_documents(documents, read_predictions(path, documents, name, on_note))
            read[path] = truth, {id: found for id, _, found in scored(_line(each) for _, each in pairs)}
    split = split or "dev"
    golds: dict[bytes, _Split] = {}  # runs hold copies of one file
    for path in records:
        gold_file, predictions_file = kept_files(RunFolder(path), split)
        if (content := gold_file.read_bytes()) not in golds:
            golds[content] = _Split.of(scored(_read_kept(gold_file)))
        read[path] = golds[content], {id: found for id, _, found in scored(_read_kept(predictions_file))}
        if read[path][1].keys() != set(golds[content].ids):
            raise LabError(f"{predictions_file} is damaged: its documents are not those of the gold.")

    truth = read[paths[0]][0]
    for path, (its, _) in read.items():
        if its is not truth and (its.texts, its.mentions) != (truth.texts, truth.mentions):
            raise LabError(f"{path.name} and {paths[0].name} were scored on different {split} sets.")
    if metric != "micro_f1" and not any(truth.mentions):
        raise LabError(f"The {split} gold has no type that {metric} averages. Choose another score.")
    found = {path: [by_id[id] for id in its.ids] for path, (its, by_id) in read.items()}
    types = sorted(
        {mention[0] for run in (truth.mentions, *found.values()) for each in run for mention in each}
    )
    counts = []
    for system in systems:
        seeds = tuple(sorted(system.paths))
        runs = [found[system.paths[seed]] for seed in seeds]
        right = [[a & b for a, b in zip(run, truth.mentions, strict=True)] for run in runs]
        counts.append(Counts(seeds, _count(runs, types), _count(right, types)))
    return Tally(metric, split, types, _count([truth.mentions], types)[0], counts)


def _check_asked(asked: Collection[str], metric: str) -> None:
    """A run that asks one group of types keeps no gold or predictions of the other."""
    partial = sorted({*asked} - {"all"})
    if len(partial) > 1:
        raise LabError("Some runs ask only the few-shot types and others only the frequent ones.")
    for group in partial:
        fitting = next(name for name, its in _GROUP_OF.items() if its == group)
        if metric != fitting and (len(asked) > 1 or metric in _GROUP_OF):
            raise LabError(
                f"{'Some' if len(asked) > 1 else 'The'} runs ask only the {group.replace('_', '-')} types, "
                f"so they can't be compared on {metric}. Use --metric {fitting}."
            )


@dataclass(frozen=True)
class _Split:
    """Ordered by content, as ids and order may differ between copies of a corpus."""

    ids: list[str]
    texts: list[str]
    mentions: list[_Mentions]

    @classmethod
    def of(cls, documents: Iterable[_Line]) -> "_Split":
        if not (ordered := sorted(documents, key=lambda each: (each[1], sorted(each[2]), each[0]))):
            raise LabError("The gold has no annotated documents, so there is nothing to score against.")
        return cls(*(list(column) for column in zip(*ordered, strict=True)))


def _line(document: Document) -> _Line:
    mentions = {(each.type, each.start, each.end, *each.fragments) for each in document.mentions or ()}
    return document.id, document.text, mentions


def _read_kept(path: Path) -> list[_Line]:
    """The lab wrote these lines itself. Checking them as a user's would take most of a comparison's time."""

    def mentions(records: list[dict[str, Any]]) -> _Mentions:
        return {(m["type"], m["start"], m["end"], *map(tuple, m.get("fragments", ()))) for m in records}

    try:
        with open_text(path) as lines:
            return [(each["id"], each["text"], mentions(each["mentions"])) for each in map(json.loads, lines)]
    except (ValueError, KeyError, TypeError) as error:
        raise LabError(f"{path} is damaged ({error}).") from error


def _count(runs: Sequence[Sequence[_Mentions]], types: Sequence[str]) -> np.ndarray:
    number = {name: at for at, name in enumerate(types)}
    return np.array(
        [[np.bincount([number[m[0]] for m in each], minlength=len(types)) for each in run] for run in runs]
    )
