"""The variants that a study's `controls` adds, to tell what a wording's gain comes from."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lab.config import override
from lab.errors import LabError
from lab.questions.settings import QuestionSettings, Wording
from lab.study.overrides import without
from lab.study.schema import BASE, CONTROL_KINDS, QUESTIONS, Controls, Sampler
from lab.study.space import Range, Values, Variant, cells, probes

_PAD_TO = f"{QUESTIONS}.pad_to"
_Choice = tuple[Values, QuestionSettings]  # a point of the search, and the questions that it gives
_NEEDS = {
    "padded": f"a longer wording in the search, or a length such as {_PAD_TO}: 80",
    "absent_terms": "a wording that lists examples or components",
}


def control_variants(
    variants: Mapping[str, Variant], controls: Controls, sampler: Sampler
) -> dict[str, Variant]:
    """Each reader's controls, at one wording and the rest of its grid."""
    added = {}
    for variant in filter(None, map(_readers_of, variants.values())):
        searched = {
            path: axis
            for path, axis in variant.space.items()
            if sampler.kind == "grid" and not path.startswith(QUESTIONS)
        }
        for kind, changes in _changes_by_kind(variant, controls).items():
            name = kind if variant.name == BASE else f"{variant.name}-{kind}"
            if name in variants and not controls.kinds and kind in _NEEDS:
                continue  # the file has made its own
            if name in variants:
                raise LabError(f"{variant.file}: variants.{name}: a control has this name. Choose another.")
            own = {path: value for path, value in changes.items() if path not in searched}
            space = without(searched, {path: own[path] for path in own if path.startswith(QUESTIONS)})
            added[name] = Variant(name, override(variant.fixed, own), space, variant.file, variant.name, kind)
    file = variants[BASE].file
    for kind in sorted(set(controls.kinds) - {control.control for control in added.values()}):
        raise LabError(f"{file}: controls.kinds: {kind} needs {_NEEDS.get(kind, 'a model with questions')}.")
    return added


def _changes_by_kind(variant: Variant, controls: Controls) -> dict[str, Values]:
    """The dotted paths that make each control. One that can't apply to these wordings is left out."""
    if not (searched := _wordings_of(variant, {})):
        return {}
    wording = {path: value for path, value in controls.wording.items() if path != _PAD_TO}
    choices = _wordings_of(variant, wording) or searched
    changes = {kind: choices[0][0] | {f"{QUESTIONS}.control": kind} for kind in ("empty", "swapped")}

    # The wording to pad lists no terms if any does not, so that it gains nothing but their length.
    plain = [choice for choice in searched if not choice[1].lists_terms]
    short, longest = (
        max(plain, key=_length) if plain else min(searched, key=_length),
        max(searched, key=_length),
    )
    if _PAD_TO in controls.wording:
        changes["padded"] = short[0] | {_PAD_TO: controls.wording[_PAD_TO]}
    elif _length(longest) > _length(short):
        target = max(longest[1].members(), key=_rough_length)
        changes["padded"] = short[0] | {_PAD_TO: target.model_dump()}

    for candidates in choices, searched:
        if listing := [choice for choice in candidates if choice[1].lists_terms]:
            point, _ = max(listing, key=lambda choice: choice[1].n)
            changes["absent_terms"] = point | {f"{QUESTIONS}.control": "absent_terms"}
            break
    return {kind: changes[kind] for kind in controls.kinds or CONTROL_KINDS if kind in changes}


def _wordings_of(variant: Variant, fixed: Values) -> list[_Choice]:
    """The real wordings that the variant searches, in the file's order, with some settings `fixed`."""
    axes: dict[str, Any] = {
        path: [axis.low, axis.high] if isinstance(axis, Range) else axis
        for path, axis in variant.space.items()
        if path.startswith(QUESTIONS)
    }
    first = probes(variant.space)[0]
    points = [first | cell | fixed for cell in cells(axes) or ()]
    choices = [(point, variant.questions(point)) for point in points]
    return [(point, questions) for point, questions in choices if questions and not questions.is_control]


def _length(choice: _Choice) -> int:
    return max(map(_rough_length, choice[1].members()))


def _rough_length(wording: Wording) -> int:
    """In words. It only ranks wordings, before any corpus is read; the padding itself counts pieces."""
    words = {"name": 1, "index": 1, "components": wording.n, "examples": 2 * wording.n}
    return sum(words.get(slot, 10) for slot in wording.slots)


def _readers_of(variant: Variant) -> Variant | None:
    """The variant without the models that it searches which read no questions, unless it has no others."""

    def reads(values: Values) -> bool:
        return variant.settings(probes(variant.space)[0] | values).model.reads_questions

    for path in "model", "model.kind":
        if isinstance(choices := variant.space.get(path), list):
            readers = [choice for choice in choices if reads({path: choice})]
            return replace(variant, space={**variant.space, path: readers}) if readers else None
    return variant if reads({}) else None
