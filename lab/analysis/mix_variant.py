"""A proposed mix of questions, as a variant to paste into the study file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import yaml

from lab.analysis.families import QUESTIONS, Wordings, questions_of
from lab.analysis.mix import Mix
from lab.config import override
from lab.questions.settings import QuestionSettings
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
    chosen = {tag: questions_of(results, trials[name]) for tag, name in mix.changes.items()}
    questions = _mixed(questions_of(results, trials[mix.shared]), chosen)
    run = override(variants[shared.variant].fixed, shared.values)
    base, run = (override(each, {QUESTIONS: {}}) for each in (variants[BASE].fixed, run))
    stem = "mix" if shared.variant == BASE else f"{shared.variant}-mix"
    name = next(each for each in chain([stem], (f"{stem}-{at}" for at in count(2))) if each not in variants)
    entry = {"set": dict(_changes(base, run)) | {QUESTIONS: questions}, "search": {}}
    return yaml.safe_dump({"variants": {name: entry}}, allow_unicode=True, sort_keys=False)


def _mixed(shared: QuestionSettings, chosen: Mapping[str, QuestionSettings]) -> dict[str, Any]:
    per_type = dict(shared.per_type)
    overrides = {tag: text for tag, text in shared.overrides.items() if tag not in chosen}
    for tag, its in chosen.items():
        if tag in its.overrides:
            overrides[tag] = its.overrides[tag]
        else:
            wording = its.wording(tag).model_dump().items()
            per_type[tag] = {key: value for key, value in wording if value != getattr(shared, key)}
    values = {"template": shared.template} | shared.model_dump(
        exclude={"per_type", "overrides"}, exclude_defaults=True
    )
    return values | {key: each for key, each in (("per_type", per_type), ("overrides", overrides)) if each}


def _changes(base: Mapping[str, Any], run: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """What a variant must set to make `run` of `base`. A group that loses a key is replaced whole."""
    for key, value in run.items():
        before = base.get(key)
        if isinstance(value, Mapping) and isinstance(before, Mapping) and before.keys() <= value.keys():
            yield from _changes(before, value, f"{prefix}{key}.")
        elif key not in base or value != before:
            yield prefix + key, value
