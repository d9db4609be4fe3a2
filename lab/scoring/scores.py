"""Scores as unrounded percentages, with the counts behind them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    from pandas import DataFrame

MEASURES = ("f1", "precision", "recall")
AVERAGES = ("micro", "macro", "general_macro", "few_shot_macro")
_COUNTS = ("gold", "predicted", "correct")


class TypeScores(BaseModel):
    model_config = ConfigDict(frozen=True)

    precision: float
    recall: float
    f1: float
    ap: float | None = None  # average precision; None without ranked candidates, or without gold
    gold: int
    predicted: int
    correct: int

    @classmethod
    def from_counts(cls, gold: int, predicted: int, correct: int, ap: float | None = None) -> "TypeScores":
        return cls(
            precision=_percentage(correct, predicted),
            recall=_percentage(correct, gold),
            f1=_percentage(2 * correct, gold + predicted),
            ap=ap,
            gold=gold,
            predicted=predicted,
            correct=correct,
        )


def _percentage(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0


class Scores(BaseModel):
    """A macro average runs over its group's types that occur in the gold, and is None if none does.

    Each registered metric is one more attribute.
    """

    model_config = ConfigDict(frozen=True, extra="allow")
    __pydantic_extra__: dict[str, float | None]

    micro_f1: float
    micro_precision: float
    micro_recall: float
    macro_f1: float | None
    macro_precision: float | None
    macro_recall: float | None
    macro_ap: float | None = None
    general_macro_f1: float | None
    general_macro_precision: float | None
    general_macro_recall: float | None
    general_macro_ap: float | None = None
    few_shot_macro_f1: float | None
    few_shot_macro_precision: float | None
    few_shot_macro_recall: float | None
    few_shot_macro_ap: float | None = None
    gold: int
    predicted: int
    correct: int
    types: dict[str, TypeScores]

    @classmethod
    def from_types(
        cls,
        types: Mapping[str, TypeScores],
        few_shot_types: Collection[str] = (),
        custom: Mapping[str, float | None] | None = None,
    ) -> "Scores":
        counts = {name: sum(getattr(scores, name) for scores in types.values()) for name in _COUNTS}
        total = TypeScores.from_counts(counts["gold"], counts["predicted"], counts["correct"])
        averages: dict[str, float | None] = {f"micro_{name}": getattr(total, name) for name in MEASURES}
        in_gold = [name for name, scores in types.items() if scores.gold]
        groups = {
            "macro": in_gold,
            "general_macro": [name for name in in_gold if name not in few_shot_types],
            "few_shot_macro": [name for name in in_gold if name in few_shot_types],
        }
        for group, members in groups.items():
            for measure in (*MEASURES, "ap"):
                averages[f"{group}_{measure}"] = _mean([getattr(types[name], measure) for name in members])
        by_name = dict(sorted(types.items()))
        return cls.model_validate({**averages, **counts, "types": by_name, **(custom or {})})

    @property
    def custom(self) -> dict[str, float | None]:
        """The values of registered metrics."""
        return dict(self.__pydantic_extra__)

    def summary(self) -> dict[str, float]:
        """The averages and registered metrics that exist, by name."""
        values = self.model_dump(exclude={*_COUNTS, "types"})
        return {name: value for name, value in values.items() if value is not None}

    def to_dataframe(self) -> "DataFrame":
        """A row for each type, then one for each average and registered metric."""
        from pandas import DataFrame

        names = list(self.types)
        rows = [scores.model_dump() for scores in self.types.values()]
        for average in AVERAGES:
            if getattr(self, f"{average}_f1") is not None:
                row = {name: getattr(self, f"{average}_{name}", None) for name in (*MEASURES, "ap")}
                if average == "micro":
                    row |= {name: getattr(self, name) for name in _COUNTS}
                names.append(average)
                rows.append(row)
        names += list(self.custom)
        rows += [{"value": value} for value in self.custom.values()]
        table = DataFrame(rows, index=names).dropna(axis="columns", how="all")
        return table.astype(dict.fromkeys(_COUNTS, "Int64"))

    def _repr_html_(self) -> str:
        table = self.to_dataframe().round(2).astype(object)
        return str(table.where(table.notna(), "").to_html())


def _mean(values: Sequence[float | None]) -> float | None:
    """None unless all are known."""
    known = [value for value in values if value is not None]
    return fmean(known) if known and len(known) == len(values) else None


def scores_from_counts(
    gold: Counter[str], predicted: Counter[str], correct: Counter[str], few_shot_types: Collection[str] = ()
) -> Scores:
    """From each type's numbers of mentions."""
    types = {
        name: TypeScores.from_counts(gold[name], predicted[name], correct[name]) for name in gold | predicted
    }
    return Scores.from_types(types, few_shot_types)


def merge_folds(folds: Sequence[tuple[Scores, Collection[str]]]) -> Scores:
    """One result from each fold's scores and few-shot types: every type as it scored while few-shot.

    A registered metric can't be split by type, so it is the mean of the folds'.
    """
    types = {
        name: type_scores
        for scores, few_shot_types in folds
        for name, type_scores in scores.types.items()
        if name in few_shot_types
    }
    custom = {name: _mean([scores.custom.get(name) for scores, _ in folds]) for name in folds[0][0].custom}
    return Scores.from_types(types, few_shot_types=types, custom=custom)
