"""Scoring a file of predictions against a corpus."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lab.corpus import read_corpus, read_predictions
from lab.corpus.quality.checks import check_few_shot_types
from lab.document import Document
from lab.errors import LabError
from lab.scoring.exact_match import score
from lab.scoring.scores import Scores


def score_files(
    gold: Path,
    predictions: Path,
    split: str | None = None,
    few_shot_types: Sequence[str] | None = None,
    groups: Mapping[str, str] | None = None,
    on_note: Callable[[str], object] = warnings.warn,
) -> Scores:
    """`split` is needed where the gold has several. The few-shot types default to the corpus's own.

    `groups` gives types' coarse classes, which are then scored in their place.
    """
    corpus = read_corpus(gold)
    for note in corpus.notes:
        on_note(note)
    if split is None and len(corpus.splits) > 1:
        raise LabError(f"{gold} has the splits {', '.join(corpus.splits)}. Choose one with --split.")
    documents = corpus.split(split or next(iter(corpus.splits)))
    if few_shot_types is None:
        few_shot_types = corpus.few_shot_types
    check_few_shot_types(few_shot_types, corpus.all_types)
    predicted = read_predictions(predictions, documents, split, on_note)
    if groups:
        return score(_coarse(documents, groups), _coarse(predicted, groups))
    return score(documents, predicted, few_shot_types)


def _coarse(documents: Sequence[Document], groups: Mapping[str, str]) -> list[Document]:
    return [
        replace(
            d, mentions=d.mentions and tuple(replace(m, type=groups.get(m.type, m.type)) for m in d.mentions)
        )
        for d in documents
    ]


def cautions(scores: Scores) -> list[str]:
    """Signs that a low score comes from the files rather than from the model."""
    notes = []
    if not scores.predicted:
        notes.append("The predictions hold no mentions.")
    elif not scores.correct:
        notes.append(
            "No prediction is right. Check the offsets: ends are exclusive in the native format and brat, "
            "and inclusive in RuNNE's."
        )
    if unknown := [type for type, counts in scores.types.items() if not counts.gold]:
        notes.append(
            f"Predicted types that the gold lacks, counted in micro scores only: {', '.join(unknown)}."
        )
    return notes
