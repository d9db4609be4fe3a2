"""Which system to take each type from, chosen on labelled documents."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from lab.document import Document
from lab.scoring.exact_match import score
from lab.scoring.folds import folds

Systems = Mapping[str, Sequence[Document]]  # each one's predictions, in the gold's order


def choose_sources(
    gold: Sequence[Document], systems: Systems, groups: Sequence[Sequence[str]]
) -> dict[str, str]:
    """For the types of each group, the system with their best mean F1; of equals, the best in micro F1."""
    scores = {name: score(gold, predicted) for name, predicted in systems.items()} if gold else {}

    def merit(name: str, group: Sequence[str]) -> tuple[float, float]:
        if name not in scores:
            return 0, 0
        by_type = scores[name].types
        return sum(by_type[tag].f1 for tag in group if tag in by_type), scores[name].micro_f1

    names = sorted(systems)  # a run's id takes no account of their order
    return {tag: max(names, key=lambda name: merit(name, group)) for group in groups for tag in group}


def cross_chosen(
    gold: Sequence[Document], systems: Systems, groups: Sequence[Sequence[str]]
) -> list[Document]:
    """Each document with the mentions of the systems that the other documents choose."""
    combined = list(gold)
    for others, held_out in folds(gold):
        on_others = {name: [predicted[at] for at in others] for name, predicted in systems.items()}
        source = choose_sources([gold[at] for at in others], on_others, groups)
        for at in held_out:
            found = [
                mention
                for name, predicted in systems.items()
                for mention in predicted[at].mentions or ()
                if source[mention.type] == name
            ]
            combined[at] = replace(gold[at], mentions=tuple(found))
    return combined
