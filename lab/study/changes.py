"""Why runs are pending: what has changed since the study last ran."""

from collections import Counter
from collections.abc import Iterator

from lab.config import flatten
from lab.runs.folder import RunFolder, RunRecord
from lab.runs.plan import RunPlan
from lab.study.folder import StudyFolder
from lab.study.results import RunResult, StudyResults
from lab.study.space import Values, as_text
from lab.study.state import StudyState, Trial

_NAME_NO_RUN = {"device", "score_test", "seed"}


def pending_causes(results: StudyResults) -> dict[str, int]:
    """How many runs each change has made pending. Empty for a study that never ran."""
    earlier = StudyFolder(results.workspace, results.study.name).read()
    if not earlier.trials:
        return {}
    causes = {
        run.id: _cause(results, earlier, result.trial, run)
        for result in results.trials
        for run in result.runs
        if run.state == "pending"
    }
    counts = Counter(filter(None, causes.values()))
    # TPE's trials leave the list when a change renames their runs.
    for name, left in results.unproposed.items():
        if left and (edits := _edits(results, earlier, name)):
            counts[edits] += left * len(results.study.seeds) * results.runs_in_a_repeat
    return dict(counts)


def _cause(results: StudyResults, earlier: StudyState, trial: Trial, run: RunResult) -> str | None:
    if run.id in earlier.to_retrain:
        return "--retrain was asked for"
    if run.folder.record_file.exists():
        return "score_test is on, and they have no test scores"
    if not (before := next((old for old in earlier.trials if _is_same_point(old, trial)), None)):
        is_new = all(old.variant != trial.variant for old in earlier.trials)
        return f"{trial.variant} is new in the study" if is_new else "the search has new settings"
    if not (old_runs := before.runs.get(run.seed)):
        return f"seed {run.seed} is new"
    if run.id in old_runs:
        return None  # it has yet to be trained
    if len(old_runs) != results.runs_in_a_repeat:
        return "type_folds has changed"
    if edits := _edits(results, earlier, trial.variant):
        return edits
    if before.values.keys() != trial.values.keys():
        return "the search has new settings"
    folder = RunFolder(results.workspace.runs / old_runs[run.fold or 0])
    variant = results.study.variants[trial.variant]
    plan = results.planner.plans(variant, trial.values, run.seed)[run.fold or 0]
    if folder.record_file.exists() and (changed := next(_changed_inputs(folder.record, plan), None)):
        return changed
    if not earlier.fixed and not earlier.lists(results.study):
        return "the study file has changed"
    return "the encoder, a file that the model reads, or the model's code or defaults have changed"


def _is_same_point(old: Trial, new: Trial) -> bool:
    agrees = all(old.values.get(path, value) == value for path, value in new.values.items())
    return old.variant == new.variant and agrees


def _edits(results: StudyResults, earlier: StudyState, variant: str) -> str:
    """`model.training.epochs has changed from 2 to 3`, for each setting that has."""
    if variant not in earlier.fixed:
        return ""
    searched = results.study.variants[variant].space
    old, new = (
        dict(flatten(fixed)) for fixed in (earlier.fixed[variant], results.study.variants[variant].fixed)
    )
    changed = [path for path in old | new if old.get(path) != new.get(path)]
    return ", and ".join(
        f"{path} has changed from {_shown(old, path)} to {_shown(new, path)}"
        for path in changed
        if path not in _NAME_NO_RUN and path not in searched
    )


def _shown(settings: Values, path: str) -> str:
    return as_text(settings[path]) if path in settings else "its default"


def _changed_inputs(record: RunRecord, plan: RunPlan) -> Iterator[str]:
    digests = plan.corpus.digests
    if splits := [split for split in record.data | digests if record.data.get(split) != digests.get(split)]:
        yield f"the data of {' and '.join(splits)} has changed"
    if set(record.few_shot_types) != set(plan.corpus.few_shot_types):
        yield "the few-shot types have changed"
    if types := [name for name, question in plan.questions.items() if record.questions.get(name) != question]:
        yield f"the question for {types[0]}{' and others' * (len(types) > 1)} has changed"
    if record.trunk and record.trunk not in {need.id for need in plan.needs}:
        yield "their trunk has changed, through its data, its wordings, the encoder or the model's code"
