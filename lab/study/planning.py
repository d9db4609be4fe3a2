"""The runs at a point of a study's space: one for each seed and type fold, each planned once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from lab.corpus import load_corpus
from lab.corpus.sampling.folds import TypeFolds, type_folds
from lab.corpus.settings import DataSettings
from lab.errors import LabError
from lab.runs.plan import PlanMemo, RunPlan, plan_run
from lab.study.controls import questions_of
from lab.study.file import Study
from lab.study.inputs import input_files
from lab.study.space import Values, as_text
from lab.study.state import Trial
from lab.study.variant import Variant


def plan_at(
    variant: Variant, values: Values, seed: int, fold: Sequence[str] = (), memo: PlanMemo | None = None
) -> RunPlan:
    settings = variant.settings(values | ({"data.few_shot_types": list(fold)} if fold else {}), seed)
    with variant.blame(values, fold):
        return plan_run(settings, memo=memo)


class Planner:
    """Remembers its plans, so it sees the study's files as they first were. A command has one."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._plans: dict[tuple[str, str, int], list[RunPlan]] = {}
        self._memo = PlanMemo()
        self.folds: dict[object, TypeFolds] = {}  # of each corpus that has been dealt

    @cached_property
    def inputs(self) -> list[Path]:
        return input_files(self.study)

    def plans(self, variant: Variant, values: Values, seed: int) -> list[RunPlan]:
        """One run, or one for each type fold."""
        key = variant.name, as_text(values), seed
        if key not in self._plans:
            folds = self._folds_at(variant, values) if self.study.type_folds else [()]
            self._plans[key] = [plan_at(variant, values, seed, fold, self._memo) for fold in folds]
        return self._plans[key]

    def plans_of(self, trial: Trial) -> list[RunPlan]:
        """In the order of the trial's runs."""
        variant = self.study.variants[trial.variant]
        return [plan for seed in trial.runs for plan in self.plans(variant, trial.values, seed)]

    def trial_at(self, variant: Variant, values: Values, seeds: Sequence[int] = ()) -> Trial:
        plans = {seed: self.plans(variant, values, seed) for seed in seeds or self.study.seeds}
        questions = questions_of(variant.settings(values))
        return Trial(
            variant=variant.name,
            values=values,
            runs={seed: [plan.id for plan in folds] for seed, folds in plans.items()},
            is_control=bool(questions and questions.is_control),
        )

    def possible_trials(self, variant: Variant, points: Iterable[Values]) -> Iterator[Trial]:
        """Passes over points whose values are each valid, but can't go together."""
        for values in points:
            try:
                yield self.trial_at(variant, values)
            except LabError:
                continue

    def _folds_at(self, variant: Variant, values: Values) -> Sequence[Sequence[str]]:
        data = variant.settings(values).data
        if (corpus := _corpus_of(data)) not in self.folds:
            with variant.blame(values):
                self.folds[corpus] = self._deal(data)
        return self.folds[corpus].folds

    def _deal(self, data: DataSettings) -> TypeFolds:
        """All trials on a corpus have the same folds, whatever their shots, extra data or sizes."""
        alike = [
            run.data for run in self.study.spanning_runs if _corpus_of(run.data) == _corpus_of(data)
        ] or [data]
        most_shots = max((other.shots for other in alike if other.shots is not None), default=None)
        whole = alike[0].model_copy(update={"shots": None, "cut_dev": False, "extra": (), "unannotated": ()})
        return type_folds(load_corpus(whole), self.study.type_folds, most_shots)


def _corpus_of(data: DataSettings) -> object:
    return data.path, as_text(data.rename)
