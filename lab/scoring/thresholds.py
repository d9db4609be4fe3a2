"""A confidence threshold for each type, tuned on labelled documents."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lab.document import Document
from lab.scoring.folds import folds

# Coarse, since a rare type's few mentions can't place a threshold more finely.
CHOICES = 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98


def keep_confident(document: Document, thresholds: Mapping[str, float], otherwise: float) -> Document:
    kept = [
        mention
        for mention in document.mentions or ()
        if (mention.confidence or 0) >= thresholds.get(mention.type, otherwise)
    ]
    return replace(document, mentions=tuple(kept))


def tune_thresholds(
    gold: Sequence[Document], candidates: Sequence[Document], types: Sequence[str], otherwise: float
) -> dict[str, float]:
    """For each of `types` in the gold, the threshold with the best F1; of equals, the nearest to `otherwise`.

    `candidates` are the same documents in the same order, predicted at a threshold below every choice.
    """
    choices = np.array(sorted({*CHOICES, otherwise}, key=lambda choice: (abs(choice - otherwise), choice)))
    found: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    expected: Counter[str] = Counter()
    for truth, predicted in zip(gold, candidates, strict=True):
        right = set(truth.mentions or ())
        expected.update(mention.type for mention in right)
        for mention in predicted.mentions or ():
            found[mention.type].append((mention.confidence or 0, mention in right))
    thresholds = {}
    for name in (name for name in types if expected[name]):
        confidence, is_right = np.array(found[name]).reshape(-1, 2).T
        passes = confidence >= choices[:, None]  # [choices, candidates]
        f1 = 2 * (passes @ is_right) / (passes.sum(1) + expected[name])
        thresholds[name] = float(choices[f1.argmax()])
    return thresholds


def cross_tuned(
    gold: Sequence[Document], candidates: Sequence[Document], types: Sequence[str], otherwise: float
) -> list[Document]:
    """Each document cut at thresholds tuned on other documents, so that tuning doesn't flatter the score."""
    kept = list(candidates)
    for others, held_out in folds(gold):
        thresholds = tune_thresholds(
            [gold[at] for at in others], [candidates[at] for at in others], types, otherwise
        )
        for at in held_out:
            kept[at] = keep_confident(candidates[at], thresholds, otherwise)
    return kept
