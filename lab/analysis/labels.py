"""What a reader sees a study's trials called."""

from dataclasses import replace

from lab.analysis.outputs import questions_of_run
from lab.analysis.trials import QUESTIONS, control_kind
from lab.study.results import StudyResults, TrialResult, label_without
from lab.study.schema import BASE
from lab.study.space import probes

CONTROL_MARK, DIAGNOSTIC_MARK = " (control)", " (diagnostic)"
UNCHANGED = "unchanged"  # the base, among variants of its own kind of model
_TERM_PATHS = {f"{QUESTIONS}.{key}" for key in ("n", "selection", "stop_words", "lemmatise")}


def marked(results: StudyResults) -> StudyResults:
    """With labels for a reader: they say which trials are controls, and what `base` stands for."""
    variants, base = results.study.variants, base_name(results)

    def label(trial: TrialResult) -> str:
        text, variant = label_without(results.study, trial.trial, *ignored_paths(trial)), trial.trial.variant
        if variant == BASE and (text == BASE or len(variants) > 1):
            values = text.removeprefix(BASE).removeprefix(": ")
            text = ": ".join(filter(None, (base, values))) or _kinds(results, BASE)[0]
        elif variants[variant].control_of == BASE and base not in ("", UNCHANGED):
            text = f"{base}-{text}"
        if not control_kind(trial):
            return text
        questions = questions_of_run(trial.records[0])
        return text + (DIAGNOSTIC_MARK if questions and questions.is_diagnostic else CONTROL_MARK)

    return replace(results, trials=[replace(trial, label=label(trial)) for trial in results.trials])


def ignored_paths(trial: TrialResult) -> set[str]:
    """The searched paths whose values made no difference to it."""
    questions = questions_of_run(trial.records[0]) if trial.records else None
    if questions and not questions.lists_terms and not questions.pad_to:
        return {*trial.trial.ignores, *_TERM_PATHS}
    return set(trial.trial.ignores)


def base_name(results: StudyResults) -> str:
    """Its kind of model, if that sets it apart from the other variants. Empty if they are all controls."""
    variants = results.study.variants
    own = _kinds(results, BASE)
    others = [_kinds(results, name) for name in variants if name != BASE and not variants[name].control_of]
    if not others:
        return ""
    if len(own) == 1 and own[0] not in variants and any(kinds != own for kinds in others):
        return own[0]
    return BASE if UNCHANGED in variants else UNCHANGED


def variant_name(results: StudyResults, variant: str) -> str:
    if variant != BASE:
        return variant
    return base_name(results) or _kinds(results, BASE)[0]


def _kinds(results: StudyResults, name: str) -> list[str]:
    variant = results.study.variants[name]
    return sorted({variant.settings(point).model.kind for point in probes(variant.space)})
