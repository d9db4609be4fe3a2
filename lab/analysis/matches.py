"""Which gold mentions each run found, read once and laid out by type over the same documents."""

import json
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from lab.analysis.outputs import NO_KEYS, ReadKeys, kept_files, outputs_of_run, read_gold
from lab.analysis.systems import System, record_at
from lab.corpus import read_predictions
from lab.document import Document, Span
from lab.errors import LabError
from lab.runs.folder import RunFolder
from lab.scoring import Metric, Ranking, rank_candidates
from lab.scoring.pairing import pair_documents
from lab.scoring.ranking import TypeRanking

_CACHED_RANKINGS = 256
PlainMention = tuple[str, int, int, tuple[Span, ...]]  # type, start, end and fragments
_Line = tuple[str, str, list[PlainMention]]  # a document's id, text and mentions
Pairs = list[tuple[Document, Document]]  # gold and predicted


@dataclass(frozen=True)
class TypeMatches:
    """Documents are numbered in the order of `Matches.texts`."""

    gold: list[tuple[int, int, int, tuple[Span, ...]]]  # document, start, end and fragments, sorted
    gold_document: np.ndarray  # [gold mentions]
    found: np.ndarray  # [gold mentions]
    predicted: np.ndarray  # [documents], counts
    ranking: Callable[[], TypeRanking]
    fold: int = 0


@dataclass(frozen=True)
class Matches:
    """Of one seed of a system: one run, a run for each type fold, or a file."""

    texts: list[str]  # ordered by content, as ids and order may differ between copies of a corpus
    types: dict[str, TypeMatches]  # also those that only the predictions have
    pairs: list[Callable[[], Pairs]]  # for each fold, the whole documents in that order

    @cached_property
    def gold_types(self) -> list[str]:
        return sorted(name for name, matches in self.types.items() if matches.gold)


class _Gold:
    def __init__(self, lines: Sequence[_Line], is_scored: Callable[[str], bool]) -> None:
        scored = [
            sorted(mention for mention in mentions if is_scored(mention[0])) for _, _, mentions in lines
        ]
        self.order = sorted(
            range(len(lines)), key=lambda line: (lines[line][1], scored[line], lines[line][0])
        )
        self.document_of_line = np.argsort(self.order)
        self.document_of_id = {lines[line][0]: document for document, line in enumerate(self.order)}
        self.texts = [lines[line][1] for line in self.order]
        self.is_scored = is_scored
        self.mentions: dict[str, list[tuple[int, int, int, tuple[Span, ...]]]] = defaultdict(list)
        self.place: dict[tuple[int, PlainMention], int] = {}  # among the mentions of its type
        for document, line in enumerate(self.order):
            for mention in scored[line]:
                self.place[document, mention] = len(self.mentions[mention[0]])
                self.mentions[mention[0]].append((document, *mention[1:]))
        self.documents = {
            name: np.array([mention[0] for mention in mentions]) for name, mentions in self.mentions.items()
        }

    def match(
        self, predictions: Iterable[_Line], ranking: Callable[[], Ranking], pairs: Callable[[], Pairs]
    ) -> Matches:
        """`ranking` and `pairs` have the documents in the order of the gold's lines."""
        predicted_in: dict[str, list[int]] = defaultdict(list)
        found = {name: np.zeros(len(mentions), dtype=bool) for name, mentions in self.mentions.items()}
        for id, _, mentions in predictions:
            document = self.document_of_id[id]
            for mention in mentions:
                predicted_in[mention[0]].append(document)
                if (place := self.place.get((document, mention))) is not None:
                    found[mention[0]][place] = True

        def ranking_of(name: str) -> TypeRanking:
            stored = ranking().types[name]
            return replace(stored, document=self.document_of_line[stored.document])

        def ordered_pairs() -> Pairs:
            by_line = pairs()
            return [by_line[line] for line in self.order]

        nothing = np.zeros(0, dtype=int)
        types = {
            name: TypeMatches(
                self.mentions.get(name, []),
                self.documents.get(name, nothing),
                found.get(name, nothing.astype(bool)),
                np.bincount(predicted_in.get(name, nothing), minlength=len(self.texts)),
                partial(ranking_of, name),
            )
            for name in filter(self.is_scored, sorted({*found, *predicted_in}))
        }
        return Matches(self.texts, types, [ordered_pairs])


class MatchReader:
    """Reads each run or file once, however many analyses use it. Files of predictions need `gold`."""

    def __init__(
        self,
        gold: Path | None = None,
        on_note: Callable[[str], object] = warnings.warn,
        keys: ReadKeys = NO_KEYS,
    ) -> None:
        self._on_note, self._keys = on_note, keys
        self._golds: dict[tuple[bytes, str, frozenset[str]], _Gold] = {}  # runs hold copies of one file
        self.record = cache(record_at)
        self._read_corpus = cache(partial(read_gold, gold=gold, keys=keys))
        self._read_run = cache(self._run_matches)
        self._read_ranking = lru_cache(_CACHED_RANKINGS)(_stored_ranking)

    def split_name(self, systems: Sequence[System], split: str | None) -> str:
        paths = [path for system in systems for path in system.all_paths]
        if any(map(self.record, paths)):
            return split or "dev"
        return self._read_corpus(paths[0], split=split)[1]

    def read(self, systems: Sequence[System], metric: Metric, split: str | None) -> list[list[Matches]]:
        """For each system and seed, of the types that `metric` scores. All must have the same gold."""
        records = filter(None, (self.record(path) for system in systems for path in system.all_paths))
        few_shot_types = next((record.few_shot_types for record in records), None)
        files = [path for system in systems for path in system.all_paths if not self.record(path)]
        from_files = self._read_files(files, metric, split, few_shot_types) if files else {}
        split = self.split_name(systems, split)

        def of_seed(paths: Sequence[Path]) -> Matches:
            if len(paths) > 1:
                return _merge_folds(
                    [self._read_run(path, split, "few_shot") for path in paths], metric, split
                )
            return from_files.get(paths[0]) or self._read_run(paths[0], split, metric.types)

        matches = [[of_seed(system.folds(seed)) for seed in system.seeds] for system in systems]
        first = matches[0][0]
        for system, by_seed in zip(systems, matches, strict=True):
            for other in by_seed:
                _check_same_gold(first, other, f"'{systems[0].name}' and '{system.name}'", metric, split)
        if not first.gold_types:
            raise LabError(f"The {split} gold has no type that {metric.name} scores. Choose another score.")
        return matches

    def _run_matches(self, path: Path, split: str, group: str) -> Matches:
        folder, record = RunFolder(path), self.record(path)
        assert record
        gold_file, predictions_file = kept_files(folder, split)
        key = sha256(gold_file.read_bytes()).digest(), group, frozenset(record.few_shot_types)
        if key not in self._golds:
            self._golds[key] = _Gold(_lines_of(gold_file), _in_group(group, record.few_shot_types))
        gold, predictions = self._golds[key], _lines_of(predictions_file)
        if sorted(id for id, _, _ in predictions) != sorted(gold.document_of_id):
            raise LabError(f"{predictions_file} is damaged: its documents are not those of the gold.")
        ranking = partial(self._read_ranking, folder, split)
        return gold.match(predictions, ranking, lambda: outputs_of_run(folder, split).pairs)

    def _read_files(
        self, files: Sequence[Path], metric: Metric, split: str | None, few_shot_types: Collection[str] | None
    ) -> dict[Path, Matches]:
        corpus, split = self._read_corpus(files[0], split=split)
        documents = corpus.split(split)
        is_scored = _in_group(
            metric.types, corpus.few_shot_types if few_shot_types is None else few_shot_types
        )
        gold, matches = None, {}
        for path in files:
            predicted = read_predictions(path, documents, split, self._on_note, **self._keys.predicted)
            pairs = pair_documents(documents, predicted)
            gold = gold or _Gold([_line(truth) for truth, _ in pairs], is_scored)
            ranking = cache(partial(rank_candidates, documents, predicted))
            matches[path] = gold.match((_line(found) for _, found in pairs), ranking, pairs.copy)
        return matches


def _in_group(group: str, few_shot_types: Collection[str]) -> Callable[[str], bool]:
    return lambda name: group == "all" or (name in few_shot_types) == (group == "few_shot")


def _merge_folds(folds: Sequence[Matches], metric: Metric, split: str) -> Matches:
    """Each type as it was found while few-shot."""
    if metric.types == "frequent":
        raise LabError(f"With type folds every type is a few-shot one, so there is no {metric.name}.")
    if any(fold.texts != folds[0].texts for fold in folds):
        raise LabError(f"The type folds were scored on different {split} sets.")
    types = {
        name: replace(matches, fold=number)
        for number, fold in enumerate(folds)
        for name, matches in fold.types.items()
    }
    return Matches(folds[0].texts, types, [fold.pairs[0] for fold in folds])


def _check_same_gold(first: Matches, second: Matches, names: str, metric: Metric, split: str) -> None:
    if first.texts == second.texts and first.gold_types != second.gold_types:
        advice = ""
        if metric.types != "few_shot":
            advice = f" If one asks only the few-shot types, use --metric few_shot_macro_{_measure(metric)}."
        raise LabError(f"{names} have different types in their {metric.name}, so they don't compare.{advice}")
    # Lists that are one object compare at once in a tuple.
    if (first.texts, *(first.types[name].gold for name in first.gold_types)) != (
        second.texts,
        *(second.types[name].gold for name in second.gold_types),
    ):
        raise LabError(f"{names} were scored on different {split} sets.")


def _measure(metric: Metric) -> str:
    return "ap" if metric.measure == "ap" else "f1"


def _stored_ranking(folder: RunFolder, split: str) -> Ranking:
    if not (file := folder.ranking_file(split)).is_file():
        raise LabError(
            f"The run {folder.path.name} kept no ranking of its {split} candidates, so it has no average "
            "precision. Train it again with --retrain."
        )
    return Ranking.load(file)


def _lines_of(file: Path) -> list[_Line]:
    """Of a run's own file. The checks that users' files get would take most of a large study's report."""

    def plain(mention: dict[str, Any]) -> PlainMention:
        fragments = tuple(map(tuple, mention["fragments"])) if "fragments" in mention else ()
        return mention["type"], mention["start"], mention["end"], fragments

    try:
        records = map(json.loads, file.read_bytes().splitlines())
        return [(line["id"], line["text"], list(map(plain, line.get("mentions", ())))) for line in records]
    except (ValueError, KeyError, TypeError) as error:
        raise LabError(f"{file} is damaged: it is not as the run wrote it.") from error


def _line(document: Document) -> _Line:
    mentions = [(m.type, m.start, m.end, m.fragments) for m in document.mentions or ()]
    return document.id, document.text, mentions
