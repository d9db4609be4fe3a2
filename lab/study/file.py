"""Reading a study file: how base, variants, search and overrides combine into runs."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from itertools import permutations
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from lab.config import override, read_yaml, validate
from lab.errors import LabError
from lab.runs.settings import RunSettings
from lab.scoring import find_metric
from lab.study.controls import control_variants
from lab.study.overrides import apply_overrides, holds, pin, value_at, without
from lab.study.schema import BASE, Finalists, Pruner, Sampler, StudyFile, VariantEntry
from lab.study.space import Axis, Range, Space, Values, Variant, as_text, cells, probes

# Trials can be compared only if they agree on these, so the study's own key sets each for all of them.
_STUDY_KEY_OF = {"seed": "seeds", "objective": "objective", "score_test": "score_test"}
_FORMAT_1_CONTROLS = None, "empty", "swapped"


@dataclass(frozen=True)
class Study:
    name: str
    file: Path
    variants: Mapping[str, Variant]
    sampler: Sampler
    seeds: tuple[int, ...]
    objective: str
    score_test: bool
    keep_weights: Literal["best", "all", "none"]
    second_objective: str | None = None  # TPE weighs it too, but only `objective` picks epochs and ranks
    pruner: Pruner | None = None
    finalists: Finalists | None = None
    type_folds: int = 0
    paper: Mapping[str, Any] = field(default_factory=dict)
    overrides: Mapping[str, Any] = field(default_factory=dict)  # with which the file was read

    @property
    def objectives(self) -> tuple[str, ...]:
        return (self.objective, self.second_objective) if self.second_objective else (self.objective,)

    def samples(self, variant: Variant) -> bool:
        """Whether TPE chooses this variant's trials, rather than the file listing them."""
        return self.sampler.kind == "tpe" and bool(variant.space)

    def points_to_check(self, variant: Variant) -> list[Values]:
        """All of a grid, or every choice and bound of a space that is sampled."""
        return probes(variant.space) if self.samples(variant) else list(cells(variant.space) or ())

    @cached_property
    def spanning_runs(self) -> list[RunSettings]:
        """A few runs that between them have every choice and bound of the search."""
        return [
            variant.settings(point) for variant in self.variants.values() for point in probes(variant.space)
        ]

    @cached_property
    def digest(self) -> str:
        """Changes when the file asks for other runs, and not when it is moved."""
        return self._digest_of(self.variants.values())

    @property
    def format_1_digest(self) -> str:
        """`controls: true` then had two kinds."""
        variants = self.variants.values()
        return self._digest_of(variant for variant in variants if variant.control in _FORMAT_1_CONTROLS)

    def _digest_of(self, variants: Iterable[Variant]) -> str:
        asked = [(variant.name, variant.fixed, variant.space) for variant in variants]
        parts = [asked, self.sampler, self.seeds, *filter(None, [self.type_folds])]
        return sha256(json.dumps(parts, default=repr).encode()).hexdigest()


def read_study(path: Path | str, overrides: Mapping[str, Any] | None = None) -> Study:
    """Read and check a study file, without opening its corpus.

    `overrides` maps dotted paths to values. The path of a run's setting, with or without `base.` in front,
    fixes it in every run, even where it is searched or a variant sets it.
    """
    path = Path(path)
    values, pinned = apply_overrides(read_yaml(path), overrides or {})
    file = validate(StudyFile, values, path)
    objectives = iter(file.objective or ())
    shared = {"objective": next(objectives, None), "score_test": file.score_test}
    base = file.base | {key: value for key, value in shared.items() if value is not None}

    search = _read_space(file.search, "search", file.sampler, path)
    variants = {BASE: Variant(BASE, pin(base, pinned), without(search, pinned), path)}
    for name, entry in file.variants.items():
        _refuse_study_keys(entry.set, f"variants.{name}.set", path)
        own = None
        if entry.search is not None:
            own = _read_space(entry.search, f"variants.{name}.search", file.sampler, path)
        variants[name] = _derive(Variant(name, base, search, path), entry, own, pinned)
    # Checking the base then names a setting that no model has.
    stray = {
        at: value
        for at, value in pinned.items()
        if not any(holds(variant.fixed, at) for variant in variants.values())
    }
    variants[BASE] = replace(variants[BASE], fixed=override(variants[BASE].fixed, stray))
    variants = {name: _with_typed_ranges(variant) for name, variant in variants.items()}
    if file.controls:
        variants |= control_variants(variants, file.controls, file.sampler)

    point = probes(variants[BASE].space)[0]
    first = variants[BASE].settings(point)
    seeds, fresh = tuple(file.seeds or [first.seed]), file.finalists.seeds if file.finalists else []
    for seed in *seeds, *fresh:
        variants[BASE].settings(point, seed)
    if used := sorted(set(seeds).intersection(fresh)):
        raise LabError(f"{path}: finalists.seeds: the search uses {used} too. Give seeds that chose nothing.")
    study = Study(
        name=file.name,
        file=path.absolute(),
        variants=variants,
        sampler=file.sampler,
        seeds=seeds,
        objective=first.objective,
        score_test=first.score_test,
        keep_weights=file.keep_weights,
        second_objective=next(objectives, None),
        pruner=file.pruner,
        finalists=file.finalists,
        type_folds=file.type_folds,
        paper=file.paper,
        overrides=dict(overrides or {}),
    )
    runs = [
        variant.settings(point) for variant in variants.values() for point in study.points_to_check(variant)
    ]
    for objective in study.objectives:
        (_check_folds if study.type_folds else _check_comparable)(runs, objective, path)
    return study


def _check_comparable(runs: list[RunSettings], objective: str, file: Path) -> None:
    """A run is scored on the types that it asks, so the objective must average those that all do."""
    groups = {"few_shot" if run.model.asked == run.data.few_shot_types else run.model.asked for run in runs}
    if len(groups) > 1 and groups - {"all"} != {find_metric(objective).types}:
        raise LabError(
            f"{file}: its runs ask different types ({', '.join(sorted(map(as_text, groups)))}), so their "
            f"{objective} doesn't compare. Give them one model.types, "
            "or an objective over types that all ask."
        )


def _check_folds(runs: list[RunSettings], objective: str, file: Path) -> None:
    if any(run.data.few_shot_types for run in runs):
        raise LabError(
            f"{file}: type_folds makes every type few-shot in turn. Leave out data.few_shot_types."
        )
    if any(run.model.asked not in ("all", "few_shot") for run in runs):
        raise LabError(f"{file}: with type_folds, a run must ask its fold's types. Leave out model.types.")
    if find_metric(objective).types == "frequent":
        raise LabError(
            f"{file}: objective: with type_folds every type is scored as a few-shot one, so there is no "
            f"{objective}. Choose macro_f1 or macro_ap."
        )


def _read_space(entries: Mapping[str, Any], where: str, sampler: Sampler, file: Path) -> Space:
    _refuse_study_keys(entries, where, file)
    for outer, inner in permutations(entries, 2):
        if inner.startswith(f"{outer}."):
            raise LabError(f"{file}: {where}: '{inner}' lies inside '{outer}'. Search only one of them.")
    space: dict[str, Axis] = {}
    for path, axis in entries.items():
        source = f"{file}: {where}.{path}"
        if isinstance(axis, list) and axis:
            space[path] = axis
        elif not (isinstance(axis, dict) and axis.keys() & Range.model_fields.keys()):
            raise LabError(
                f"{source}: needs a list of choices or {{low, high, log}}, not {as_text(axis)}. "
                "A searched setting is one dotted path, such as model.questions.n: [2, 5]."
            )
        elif sampler.kind == "grid":
            raise LabError(
                f"{source}: a grid needs a list of choices, not a range. "
                "List the values, or use sampler: {kind: tpe, trials: 40}."
            )
        else:
            space[path] = validate(Range, axis, source)
    return space


def _refuse_study_keys(paths: Mapping[str, Any], where: str, file: Path) -> None:
    for path in paths:
        if key := _STUDY_KEY_OF.get(path):
            raise LabError(
                f"{file}: {where}.{path}: all trials of a study share this. Use the top-level '{key}' key."
            )


def _derive(base: Variant, entry: VariantEntry, own: Space | None, pinned: Values) -> Variant:
    """A variant inherits the searched paths that its model has, except those that it sets itself."""
    with base.blame({}):
        fixed = pin(override(base.fixed, entry.set), pinned)
    if own is None:
        try:
            settings = replace(base, fixed=fixed).settings({})
        except LabError:  # the search may supply what is missing; a real fault shows when points are checked
            settings = None
        own = {path: axis for path, axis in without(base.space, entry.set).items() if _has(settings, path)}
    return replace(base, fixed=fixed, space=without(own, pinned))


def _has(settings: Any, path: str) -> bool:
    for key in path.split("."):
        if not isinstance(settings, BaseModel):
            break
        if key not in type(settings).model_fields:
            return False
        settings = getattr(settings, key)
    return True


def _with_typed_ranges(variant: Variant) -> Variant:
    """The setting decides if a range is whole: 0 to 1 means two values for a count, but not for a share."""
    space = dict(variant.space)
    for path, axis in space.items():
        if isinstance(axis, Range):
            example = variant.settings(probes(variant.space)[0] | {path: axis.high}).model_dump()
            number = int if isinstance(value_at(example, path), int) else float
            space[path] = Range(low=number(axis.low), high=number(axis.high), log=axis.log)
    return replace(variant, space=space)
