"""The analyses' results as tables."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from lab.analysis.attention import FocusChange
from lab.analysis.comparison import Comparison, Gap
from lab.analysis.mistakes import NO_MENTION, Mistakes
from lab.analysis.overlap import Overlap, Share
from lab.report.names import SCORE_NAMES
from lab.report.table import Cell, Chance, Signed, Table
from lab.scoring import TypeScores
from lab.study.results import Summary


def comparison_table(comparison: Comparison) -> Table:
    score = f"{comparison.split.title()} {SCORE_NAMES[comparison.metric]}"
    gaps = ["Gap to best", "Gap low", "Gap high", "Adjusted p", "Verdict"] if comparison.pairs else []
    return Table(
        ["Setting", "Seeds", score, "95% low", "95% high", *gaps],
        [
            [
                each.name,
                len(each.scores),
                Summary(each.mean, each.spread),
                *each.interval,
                *(_gap_cells(each.gap, comparison.chosen_on) if gaps else []),
            ]
            for each in comparison.systems
        ],
    )


def _gap_cells(gap: Gap | None, chosen_on: str) -> list[Cell]:
    if gap is None:
        return [None, None, None, None, f"best on {chosen_on}"]
    if gap.is_significant:
        verdict = ("worse" if gap.points < 0 else "better") + ("" if gap.covers_seeds else " on this seed")
    else:
        verdict = "not told apart"
    return [*map(Signed, (gap.points, *gap.interval)), Chance(gap.p), verdict]


def overlap_table(by_size: Mapping[int, Mapping[str, Overlap]], with_terms: bool = True) -> Table:
    """The paper's Table 3, then the shares of mentions."""
    columns = {f" N={n}" if len(by_size) > 1 else "": each for n, each in by_size.items()}
    longest = by_size[max(by_size)]
    measures = [(kind, size) for kind in ("tokens", "mentions") for size in columns]
    return Table(
        ["Type", *["Terms"] * with_terms, *(f"% of {kind}{size}" for kind, size in measures)],
        [
            [
                tag,
                *[", ".join(each.terms)] * with_terms,
                *(getattr(columns[size][tag], kind).percent for kind, size in measures),
            ]
            for tag, each in longest.items()
        ],
    )


def recall_table(recall: Mapping[str, Share]) -> Table:
    return _share_table(recall, ["Gold mentions", "Count", "Found", "Recall"])


def mistake_tables(mistakes: Mistakes) -> dict[str, Table]:
    """By file name, without those that had nothing to go on."""
    sizes = Counter(mistakes.groups.values())
    by_group = {f"{name} ({sizes[name]})": each for name, each in mistakes.by_group.items()}
    tables = {
        "mistakes": Table(["Outcome", "Mentions"], [[kind, count] for kind, count in mistakes.kinds.items()]),
        "groups": _score_table("Group (types)", by_group),
        "grain": _score_table("Scored on", mistakes.by_grain),
        "entropy": _share_table(
            mistakes.missed_by_entropy, ["Entropy in train", "Gold", "Not found", "Error rate"]
        ),
        "depth": _score_table("Depth", mistakes.by_depth),
        "length": _score_table("Words", mistakes.by_length),
        "confusion": confusion_table(mistakes),
    }
    return {name: table for name, table in tables.items() if table.cells}


def confusion_table(mistakes: Mistakes) -> Table:
    matrix = mistakes.confusion
    types = [
        *sorted({*matrix, *(name for row in matrix.values() for name in row)} - {NO_MENTION}),
        NO_MENTION,
    ]
    names = [name or "(none)" for name in types]
    return Table(
        ["Gold type", *names],
        [
            [name, *(matrix.get(row, {}).get(each, 0) for each in types)]
            for row, name in zip(types, names, strict=True)
        ],
    )


def focus_table(change: FocusChange) -> Table:
    stages = {"before": change.before, "after": change.after}
    measures = {"Mentions": "mentions", "Others": "others", "Excess": "excess", "SE": "error"}
    columns = {
        f"{title} {stage}": getattr(each, name)
        for stage, each in stages.items()
        for title, name in measures.items()
    }
    return Table(
        ["Layer", "Head", *columns],
        [
            [*at, *(float(each[at]) for each in columns.values())]
            for at in np.ndindex(change.after.excess.shape)
        ],
    )


def _share_table(shares: Mapping[str, Share], header: list[str]) -> Table:
    return Table(header, [[name, each.whole, each.part, each.percent] for name, each in shares.items()])


def _score_table(title: str, scores: Mapping[str, TypeScores]) -> Table:
    return Table(
        [title, "Gold", "Predicted", "Precision", "Recall", "F1"],
        [
            [name, each.gold, each.predicted, each.precision, each.recall, each.f1]
            for name, each in scores.items()
        ],
    )
