"""Which weights a study keeps, and which it may delete."""

from collections.abc import Collection, Iterable, Sequence

from lab.runs.folder import RunFolder
from lab.study.file import Study
from lab.study.folder import StudyFolder
from lab.study.results import objective_of, rank
from lab.study.space import as_text
from lab.study.state import Claim, StudyState
from lab.study.trial_results import RunResult, TrialResult, is_control


def drop_beaten_weights(
    study: Study,
    trials: Sequence[TrialResult],
    folder: StudyFolder,
    state: StudyState,
    in_use: Collection[str],
) -> None:
    """Delete the weights of beaten trials and spent needs, if this study made them and nobody keeps them.

    The state is saved with this study's claim first, so that other studies respect it.
    """
    runs = {run.id: run for trial in trials for run in trial.runs}
    claim = claim_of(study, state)
    claim.runs = (claim.runs - runs.keys()) | wanted_weights(study, trials)
    folder.write(state)

    ended = {name for name, run in runs.items() if run.state in ("complete", "pruned")}
    ended |= state.needs.keys() - runs.keys() - state.failures.keys()
    unwanted = (ended & state.weights_made).difference(state.weights_kept, in_use)
    for name in unwanted - kept_by_others(folder) if unwanted else ():
        run = RunFolder(folder.workspace.runs / name)
        if is_expendable(run) and not run.base_file.exists():
            run.drop_weights()
            run.drop_leftovers()
            state.weights_made.remove(name)


def claim_of(study: Study, state: StudyState) -> Claim:
    overrides = {path: as_text(value) for path, value in study.overrides.items()}
    for claim in state.claims:
        if (claim.overrides, claim.seeds) == (overrides, sorted(study.seeds)):
            return claim
    state.claims.append(Claim(overrides=overrides, seeds=sorted(study.seeds)))
    return state.claims[-1]


def is_expendable(run: RunFolder) -> bool:
    return not run.keep_file.exists() and not run.is_running


def kept_by_others(folder: StudyFolder) -> set[str]:
    return {run for other in folder.others() for run in other.read().weights_kept}


def wanted_weights(study: Study, trials: Sequence[TrialResult]) -> set[str]:
    """The runs whose weights the study keeps, or will once they are trained."""
    if study.keep_weights == "none":
        return set()
    hopeful = [result for result in trials if not result.is_pruned and not is_control(study, result.trial)]
    if study.keep_weights == "best":
        hopeful = [*_winners(study, trials), *(result for result in hopeful if not result.is_complete)]
    return {run.id for result in hopeful for run in result.runs}


def lost_weights(study: Study, trials: Sequence[TrialResult]) -> list[tuple[TrialResult, RunResult]]:
    """The runs of the best trials that have no weights, though the study keeps them."""
    winners = _winners(study, trials) if study.keep_weights != "none" else []
    return [
        (result, run)
        for result in winners
        if objective_of(study, result)
        for run in result.runs
        if not run.folder.has_weights
    ]


def _winners(study: Study, trials: Iterable[TrialResult]) -> list[TrialResult]:
    """The best trial of each variant, and the best finalist."""
    best: dict[str | None, TrialResult] = {}
    for result in rank(study, trials):
        if not is_control(study, result.trial):
            best.setdefault(None if result.trial.is_finalist else result.trial.variant, result)
    return list(best.values())
