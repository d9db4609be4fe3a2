"""Scoring a file of predictions against a corpus."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lab.corpus import read_corpus, read_predictions
from lab.corpus.corpus import mentions_in
from lab.corpus.quality.checks import check_few_shot_types
from lab.document import Document, with_renamed_types
from lab.errors import LabError
from lab.scoring.exact_match import score
from lab.scoring.ranking import rank_candidates
from lab.scoring.scores import Scores


def score_files(
    gold: Path | str,
    predictions: Path | str,
    split: str | None = None,
    few_shot_types: Sequence[str] | None = None,
    groups: Mapping[str, str] | None = None,
    on_note: Callable[[str], object] = warnings.warn,
    *,
    read_gold: Mapping[str, Any] | None = None,
    read_predicted: Mapping[str, Any] | None = None,
) -> Scores:
    """`split` is needed where the gold has several. The few-shot types default to the corpus's own.

    `groups` gives types' coarse classes, which are then scored in their place.
    `read_gold` and `read_predicted` take the keys of corpus.yaml that say how to read a file.
    """
    corpus = read_corpus(gold, scored=None if split is None else [split], **(read_gold or {}))
    for note in corpus.notes:
        on_note(note)
    if split is None and len(corpus.splits) > 1:
        raise LabError(f"{gold} has the splits {', '.join(corpus.splits)}. Choose one with --split.")
    documents: Sequence[Document] = corpus.split(split or next(iter(corpus.splits)))
    if few_shot_types is None:
        few_shot_types = corpus.few_shot_types
    check_few_shot_types(few_shot_types, corpus.all_types)
    predicted: Sequence[Document] = read_predictions(
        predictions, documents, split, on_note, **(read_predicted or {})
    )
    if groups:
        documents, predicted = with_renamed_types(documents, groups), with_renamed_types(predicted, groups)
        few_shot_types = ()
    is_ranked = {mention.confidence is None for mention in mentions_in(predicted)} == {False}
    return score(
        documents, predicted, few_shot_types, rank_candidates(documents, predicted) if is_ranked else None
    )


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
