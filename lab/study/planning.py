"""The runs at a point of a study's space, each planned once, and the files that they are planned from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from lab.corpus import load_corpus
from lab.corpus.reading import inputs_of
from lab.corpus.sampling.folds import TypeFolds, type_folds
from lab.corpus.settings import DataSettings
from lab.errors import LabError
from lab.files import RESOURCES, files_under
from lab.registry import plugin_files
from lab.runs.corpus import types_known_at_start
from lab.runs.plan import PlanMemo, RunPlan, plan_run
from lab.study.file import Study
from lab.study.space import Values, Variant, as_text
from lab.study.state import Trial


def plan_at(
    variant: Variant, values: Values, seed: int, fold: Sequence[str] = (), memo: PlanMemo | None = None
) -> RunPlan:
    settings = variant.settings(values | ({"data.few_shot_types": list(fold)} if fold else {}), seed)
    with variant.blame(values, fold):
        plan = plan_run(settings, memo=memo)
        if fold and (known := sorted(types_known_at_start(plan).intersection(fold))):
            raise LabError(
                f"model.start_from was trained on {', '.join(known)}, which type_folds would score as never "
                "seen. Start from a model without them, or name the new types in data.few_shot_types in "
                "place of type_folds."
            )
        return plan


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
        questions = variant.questions(values)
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


def lacks_inputs(study: Study) -> bool:
    corpora = {run.data.path for run in study.spanning_runs}
    return not all(path.exists() for path in corpora | _model_paths(study))


def input_files(study: Study) -> list[Path]:
    """Those that the settings name, and the lab's and plugins' code and templates."""
    files = {file for pattern in ("*.py", "*.yaml", "*.txt") for file in RESOURCES.parent.rglob(pattern)}
    files.update(plugin_files())
    for path in _model_paths(study):
        files.update(file for file in files_under(path) if file.stat().st_size)  # not a run's lock or markers
    with suppress(LabError, OSError):  # planning will say what is wrong
        for data in {run.data.model_copy(update={"shots": None}) for run in study.spanning_runs}:
            files.update(inputs_of(data))
    return sorted(files)


def stamp_of(files: Iterable[Path]) -> str:
    digest = sha256()
    for file in files:
        with suppress(OSError):
            status = file.stat()
            digest.update(repr((str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    return digest.hexdigest()


def _model_paths(study: Study) -> set[Path]:
    return {path for run in study.spanning_runs for path in _paths_in(run.model.model_dump())}


def _paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _paths_in(item)
    elif isinstance(value, str | Path) and (path := Path(value)).is_absolute() and path.name:
        yield path
