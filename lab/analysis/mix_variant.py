"""A proposed mix of questions, as a variant to paste into the study file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import yaml

from lab.analysis.families import Wordings
from lab.analysis.mix import Mix
from lab.analysis.trials import QUESTIONS, questions_of
from lab.config import override
from lab.questions.settings import QuestionSettings, WordingSet
from lab.study.results import StudyResults
from lab.study.schema import BASE


@dataclass(frozen=True)
class Proposal:
    name: str  # of the trials that it draws on; empty where the study has no others
    mix: Mix
    yaml: str | None  # None where every type keeps the shared wording


def mix_variant(results: StudyResults, group: Wordings, mix: Mix) -> str:
    """The run of the shared wording, with the other questions under `per_type`."""
    trials = group.by_wording
    shared, variants = trials[mix.shared].trial, results.study.variants
    chosen = {tag: questions_of(trials[name]) for tag, name in mix.changes.items()}
    questions = _mixed(questions_of(trials[mix.shared]), chosen)
    run = override(variants[shared.variant].fixed, shared.values)
    base, run = override(variants[BASE].fixed, {QUESTIONS: {}}), override(run, {QUESTIONS: {}})
    stem = "mix" if shared.variant == BASE else f"{shared.variant}-mix"
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    name = next(name for name in names if name not in variants)
    entry = {"set": dict(_changes(base, run)) | {QUESTIONS: questions}, "search": {}}
    return yaml.safe_dump({"variants": {name: entry}}, allow_unicode=True, sort_keys=False)


def _mixed(shared: QuestionSettings, chosen: Mapping[str, QuestionSettings]) -> dict[str, Any]:
    per_type = dict(shared.per_type)
    overrides = {tag: text for tag, text in shared.overrides.items() if tag not in chosen}
    wording_keys = set(WordingSet.model_fields)
    shared_wording = shared.model_dump(mode="json", include=wording_keys)
    for tag, questions in chosen.items():
        if tag in questions.overrides:
            overrides[tag] = questions.overrides[tag]
        else:
            own = questions.model_dump(mode="json", include=wording_keys) | questions.per_type.get(tag, {})
            per_type[tag] = {key: value for key, value in own.items() if value != shared_wording[key]}
    mixed = shared.model_copy(update={"per_type": per_type, "overrides": overrides})
    return {"template": shared_wording["template"]} | mixed.model_dump(mode="json", exclude_defaults=True)


def _changes(base: Mapping[str, Any], run: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """What a variant must set to make `run` of `base`. A group that loses a key is replaced whole."""
    for key, value in run.items():
        before = base.get(key)
        if isinstance(value, Mapping) and isinstance(before, Mapping) and before.keys() <= value.keys():
            yield from _changes(before, value, f"{prefix}{key}.")
        elif key not in base or value != before:
            yield prefix + key, value
