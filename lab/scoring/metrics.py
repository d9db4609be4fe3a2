"""The scores that a run or a study can maximise: the lab's own, and those that a user registers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Annotated, Literal

from pydantic import AfterValidator

from lab.document import Document
from lab.errors import LabError, suggest
from lab.registry import Registry
from lab.scoring.scores import Scores

MetricFunction = Callable[[Sequence[Document], Sequence[Document]], float | None]
TypeGroup = Literal["all", "frequent", "few_shot"]


@dataclass(frozen=True)
class Metric:
    name: str
    label: str  # for a reader
    measure: Literal["f1", "ap", "custom"]
    types: TypeGroup = "all"
    is_macro: bool = True
    function: MetricFunction | None = None  # of a custom one

    @property
    def twin(self) -> str:
        """The macro average over the same types: of average precision if this is an F1, or else of F1."""
        prefix = {"all": "", "frequent": "general_", "few_shot": "few_shot_"}[self.types]
        return f"{prefix}macro_{'ap' if self.measure == 'f1' else 'f1'}"

    def compute(self, gold: Sequence[Document], predicted: Sequence[Document]) -> float | None:
        """Call a user's function. A result that is not finite counts as undefined."""
        assert self.function
        try:
            value = self.function(gold, predicted)
            return float(value) if value is not None and isfinite(value) else None
        except Exception as error:
            raise LabError(f"The metric '{self.name}' failed: {type(error).__name__}: {error}") from error


METRICS: Registry[Metric] = Registry("metric")

for _metric in (
    Metric("micro_f1", "micro F1", "f1", is_macro=False),
    Metric("macro_f1", "macro F1", "f1"),
    Metric("general_macro_f1", "general macro F1", "f1", "frequent"),
    Metric("few_shot_macro_f1", "few-shot macro F1", "f1", "few_shot"),
    Metric("macro_ap", "macro AP", "ap"),
    Metric("general_macro_ap", "general macro AP", "ap", "frequent"),
    Metric("few_shot_macro_ap", "few-shot macro AP", "ap", "few_shot"),
):
    METRICS.add(_metric.name, _metric, __name__)


def register_metric(name: str) -> Callable[[MetricFunction], MetricFunction]:
    """Add `function(gold, predicted)` to every set of scores, and allow it as an objective.

    It gets the same documents in the same order, and returns a percentage, of which more is better.
    """
    if not isinstance(name, str) or not name.isidentifier() or name.startswith("_"):
        raise LabError(f'A metric needs a name of letters, digits and "_", such as "span_f1", not {name!r}.')
    if name in Scores.model_fields or hasattr(Scores, name):
        raise LabError(f"Scores already have something called '{name}'. Choose another name for the metric.")

    def register(function: MetricFunction) -> MetricFunction:
        METRICS.add(
            name, Metric(name, name, "custom", is_macro=False, function=function), function.__module__
        )
        return function

    return register


def find_metric(name: str) -> Metric:
    if name not in METRICS:
        raise LabError(f"'{name}' is not a score. {suggest(name, METRICS)} A plugin's score needs --plugin.")
    return METRICS[name]


def _check_objective(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"{name!r} is not allowed. {suggest(name, METRICS)}")
    return name


Objective = Annotated[str, AfterValidator(_check_objective)]
