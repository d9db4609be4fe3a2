"""Faults in a corpus that would waste a training run."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from lab.corpus.corpus import Corpus, types_in
from lab.document import annotated
from lab.errors import LabError, suggest

_PURPOSES = {"train": "to learn from", "dev": "to choose the best epoch and settings"}


def check_for_training(corpus: Corpus) -> None:
    """Raise a LabError that names the cause, if training on this corpus can't give a meaningful score."""
    types = {name: types_in(documents) for name, documents in corpus.splits.items()}
    for name, purpose in _PURPOSES.items():
        if name not in corpus.splits:
            advice = (
                "Rename the one to learn from as train; if there is then no dev, a run takes one from it."
                if len(corpus.splits) > 1
                else "To split one file by document, add data.split: {dev: 0.1, test: 0.1}."
            )
            raise LabError(
                f"The corpus has no {name} split, which is needed {purpose}. "
                f"It has: {', '.join(corpus.splits)}. "
                f"Give a folder with train.jsonl and dev.jsonl, or with subfolders train and dev. {advice}"
            )
        if not types[name]:
            cause = "have no mentions" if annotated(corpus.splits[name]) else "are all unannotated"
            raise LabError(
                f"The {name} split has no labels, which are needed {purpose}: its documents {cause}."
            )
    check_spelling(types)
    for name, found in types.items():
        if found and found.isdisjoint(types["train"]):
            raise LabError(
                f"The {name} split shares no type with train: it has {', '.join(sorted(found))}, "
                f"and train has {', '.join(corpus.types)}."
            )
    check_few_shot_types(corpus.few_shot_types, corpus.all_types)


def check_spelling(types: dict[str, set[str]]) -> None:
    """Refuse types that differ only in case. `types` gives those found in each place."""
    if clashes := spelling_clashes(types):
        raise LabError(f"Types differ only in case: {'; '.join(clashes)}. Spell each type one way.")


def spelling_clashes(types: dict[str, set[str]]) -> list[str]:
    places: dict[str, dict[str, str]] = defaultdict(dict)
    for place, found in types.items():
        for type in sorted(found):
            places[type.casefold()].setdefault(type, place)
    return [
        " and ".join(f"'{type}' in {place}" for type, place in spellings.items())
        for spellings in places.values()
        if len(spellings) > 1
    ]


def check_few_shot_types(few_shot_types: Iterable[str], types: Collection[str]) -> None:
    for type in few_shot_types:
        if type not in types:
            raise LabError(f"The few-shot type '{type}' is not in the corpus. {suggest(type, types)}")
