"""Dealing a corpus's types into folds, each of which takes a turn as the few-shot types."""

from collections import Counter
from dataclasses import dataclass

from lab.corpus.corpus import Corpus, mentions_in, types_in
from lab.errors import LabError


@dataclass(frozen=True)
class TypeFolds:
    folds: tuple[tuple[str, ...], ...]
    always_frequent: dict[str, str]  # the types in no fold, each with the reason


def type_folds(corpus: Corpus, folds: int, shots: int | None = None) -> TypeFolds:
    """Folds of one size, give or take a type, that each hold frequent and rare types alike.

    `corpus` is the whole one, not an episode, and `shots` is the most that any run will draw.
    """
    if folds < 2:
        raise LabError(f"The types need 2 folds or more, not {folds}, so that some stay frequent in each.")
    in_train = Counter(mention.type for mention in mentions_in(corpus.split("train")))
    in_dev = types_in(corpus.split("dev"))
    needed = shots or 1
    always_frequent = {}
    for type in sorted(corpus.all_types):
        if in_train[type] < needed:
            always_frequent[type] = f"train has {in_train[type]} of the {needed} mentions needed"
        elif type not in in_dev:
            always_frequent[type] = "dev has no mention of it"
    ranked = sorted(corpus.all_types - always_frequent.keys(), key=lambda type: (-in_train[type], type))
    if len(ranked) < folds:
        raise LabError(
            f"{folds} folds need {folds} types, but only {len(ranked)} occur in dev and have {needed} or "
            "more mentions in train. Ask for fewer folds or fewer shots."
        )
    # Dealt there and back, so that no fold gets the most frequent type of every round.
    turns = [*range(folds), *reversed(range(folds))]
    dealt: list[list[str]] = [[] for _ in range(folds)]
    for rank, type in enumerate(ranked):
        dealt[turns[rank % len(turns)]].append(type)
    return TypeFolds(tuple(tuple(sorted(fold)) for fold in dealt), always_frequent)
