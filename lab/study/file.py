"""Reading a study file: how base, variants, search and overrides combine into runs."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import permutations, product
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from lab.config import override, read_yaml, validate
from lab.errors import LabError
from lab.models.settings import ReaderSettings
from lab.runs.settings import RunSettings
from lab.study.overrides import apply_overrides, holds, pin, value_at, without
from lab.study.schema import BASE, Finalists, Pruner, Sampler, StudyFile, VariantEntry
from lab.study.space import Range, Space, Values, as_text, cells, probes

# Trials can be compared only if they agree on these, so the study's own key sets each for all of them.
_STUDY_KEY_OF = {"seed": "seeds", "objective": "objective", "score_test": "score_test"}
_QUESTIONS = "model.questions"


@dataclass(frozen=True)
class Variant:
    """One system of a study: the settings that all its runs share, and the space searched around them."""

    name: str
    fixed: Mapping[str, Any]
    space: Space
    file: Path
    control_of: str | None = None  # the variant whose questions this one empties or swaps
    control: str | None = None  # which control it is

    def settings(self, values: Values, seed: int | None = None) -> RunSettings:
        """The run at one point of the space."""
        with self.blame(values):
            run = override(self.fixed, values | ({} if seed is None else {"seed": seed}))
            return validate(RunSettings, run, "", self.file.parent)

    @contextmanager
    def blame(self, values: Values) -> Iterator[None]:
        """Make an error say which part of the study file led to it."""
        try:
            yield
        except LabError as error:
            part = BASE if self.name == BASE else f"variants.{self.name}"
            point = ", ".join(f"{path}={as_text(value)}" for path, value in values.items())
            lines = [line.removeprefix(": ") for line in str(error).splitlines()]
            where = f"  (in {part}{f', where search gives {point}' if point else ''})"
            raise LabError("\n".join([f"{self.file}: {lines[0]}", *lines[1:], where])) from error


@dataclass(frozen=True)
class Study:
    name: str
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

    @property
    def objectives(self) -> tuple[str, ...]:
        return (self.objective, self.second_objective) if self.second_objective else (self.objective,)

    def samples(self, variant: Variant) -> bool:
        """Whether TPE chooses this variant's trials, rather than the file listing them."""
        return self.sampler.kind == "tpe" and bool(variant.space)

    def points_to_check(self, variant: Variant) -> list[Values]:
        """All of a grid, or every choice and bound of a space that is sampled."""
        return probes(variant.space) if self.samples(variant) else list(cells(variant.space) or ())

    @property
    def digest(self) -> str:
        """Changes when the file asks for other runs, and not when it is moved."""
        variants = [(each.name, each.fixed, each.space) for each in self.variants.values()]
        return sha256(json.dumps([variants, self.sampler, self.seeds], default=repr).encode()).hexdigest()


def read_study(path: Path, overrides: Mapping[str, Any] | None = None) -> Study:
    """Read and check a study file, without opening its corpus.

    `overrides` maps dotted paths to values. The path of a run's setting, with or without `base.` in front,
    fixes it in every run, even where it is searched or a variant sets it.
    """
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
        at: value for at, value in pinned.items() if not any(holds(v.fixed, at) for v in variants.values())
    }
    variants[BASE] = replace(variants[BASE], fixed=override(variants[BASE].fixed, stray))
    variants = {name: _with_typed_ranges(variant) for name, variant in variants.items()}
    if file.controls is not False:
        variants |= _controls(variants, {} if file.controls is True else file.controls, file.sampler)

    point = probes(variants[BASE].space)[0]
    first = variants[BASE].settings(point)
    seeds, fresh = tuple(file.seeds or [first.seed]), file.finalists.seeds if file.finalists else []
    for seed in *seeds, *fresh:
        variants[BASE].settings(point, seed)
    if used := sorted(set(seeds).intersection(fresh)):
        raise LabError(f"{path}: finalists.seeds: the search uses {used} too. Give seeds that chose nothing.")
    study = Study(
        name=file.name,
        variants=variants,
        sampler=file.sampler,
        seeds=seeds,
        objective=first.objective,
        score_test=first.score_test,
        keep_weights=file.keep_weights,
        second_objective=next(objectives, None),
        pruner=file.pruner,
        finalists=file.finalists,
    )
    runs = [each.settings(point) for each in variants.values() for point in study.points_to_check(each)]
    for name in study.objectives:
        _check_comparable({run.model.asked for run in runs}, name, path)
    return study


def _check_comparable(groups: set[str], objective: str, file: Path) -> None:
    """A run is scored on the types that it asks, so the objective must average those that all do."""
    shared = {"few_shot": "few_shot_macro_f1", "frequent": "general_macro_f1"}
    if len(groups) > 1 and {shared[each] for each in groups - {"all"}} != {objective}:
        raise LabError(
            f"{file}: its runs ask different types ({', '.join(sorted(groups))}), so their {objective} "
            "doesn't compare. Give them one model.types, or an objective over the types that all ask."
        )


def _controls(variants: Mapping[str, Variant], wording: Values, sampler: Sampler) -> dict[str, Variant]:
    """Each reader with empty and with swapped questions, at its first wording and the rest of its grid."""
    controls = {}
    readers = filter(None, map(_readers_of, variants.values()))
    for variant, control in product(readers, ("empty", "swapped")):
        name = control if variant.name == BASE else f"{variant.name}-{control}"
        if name in variants:
            raise LabError(f"{variant.file}: variants.{name}: a control has this name. Choose another.")
        if other := next((path for path in wording if not path.startswith(f"{_QUESTIONS}.")), None):
            raise LabError(
                f"{variant.file}: controls: takes true, or paths under {_QUESTIONS}, not '{other}'."
            )
        space = {
            path: axis
            for path, axis in variant.space.items()
            if sampler.kind == "grid" and not path.startswith(_QUESTIONS)
        }
        first = {path: value for path, value in probes(variant.space)[0].items() if path not in space}
        fixed = override(override(variant.fixed, first), wording | {f"{_QUESTIONS}.control": control})
        controls[name] = Variant(name, fixed, space, variant.file, variant.name, control)
    return controls


def _readers_of(variant: Variant) -> Variant | None:
    """The variant without the baselines that it searches, unless it has nothing else."""

    def reads(values: Values) -> bool:
        return isinstance(variant.settings(probes(variant.space)[0] | values).model, ReaderSettings)

    for path in "model", "model.kind":
        if isinstance(choices := variant.space.get(path), list):
            readers = [each for each in choices if reads({path: each})]
            return replace(variant, space={**variant.space, path: readers}) if readers else None
    return variant if reads({}) else None


def _read_space(entries: Mapping[str, Any], where: str, sampler: Sampler, file: Path) -> Space:
    _refuse_study_keys(entries, where, file)
    for outer, inner in permutations(entries, 2):
        if inner.startswith(f"{outer}."):
            raise LabError(f"{file}: {where}: '{inner}' lies inside '{outer}'. Search only one of them.")
    space: dict[str, list[Any] | Range] = {}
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
            # At the top, since a count of 0 may be stored as None.
            example = variant.settings(probes(variant.space)[0] | {path: axis.high}).model_dump()
            number = int if isinstance(value_at(example, path), int) else float
            space[path] = Range(low=number(axis.low), high=number(axis.high), log=axis.log)
    return replace(variant, space=space)
