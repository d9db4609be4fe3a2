"""Which weights a study may delete."""

from collections.abc import Iterable, Sequence

from lab.runs.folder import RunFolder
from lab.study.file import Study
from lab.study.folder import Ledger, StudyFolder
from lab.study.results import TrialResult, rank


def drop_beaten_weights(
    study: Study, trials: Sequence[TrialResult], folder: StudyFolder, ledger: Ledger
) -> None:
    """Delete the weights of beaten trials, if this study made them and nobody else keeps them.

    The ledger is saved with this study's claims first, so that other studies respect them.
    """
    runs = {run.id: run for trial in trials for run in trial.runs}
    wanted = wanted_weights(study, trials)
    ledger.weights_kept = (ledger.weights_kept - runs.keys()) | wanted
    folder.write(ledger)

    if unwanted := (runs.keys() & ledger.weights_made) - wanted:
        unwanted -= kept_by_others(folder)
    for run in (runs[name] for name in unwanted):
        if run.state in ("complete", "pruned") and is_expendable(run.folder):
            run.folder.drop_weights()
            run.folder.drop_leftovers()
            ledger.weights_made.remove(run.id)


def is_expendable(run: RunFolder) -> bool:
    return not run.keep_file.exists() and not run.is_running


def kept_by_others(folder: StudyFolder) -> set[str]:
    return {run for other in folder.others() for run in other.read().weights_kept}


def wanted_weights(study: Study, trials: Sequence[TrialResult]) -> set[str]:
    """The runs whose weights the study keeps, or will once they are trained."""
    if study.keep_weights == "none":
        return set()
    hopeful = [each for each in trials if not each.is_pruned]
    if study.keep_weights == "all":
        return run_ids(hopeful)
    return run_ids([*winners(study, trials), *(each for each in hopeful if not each.is_complete)])


def winners(study: Study, trials: Iterable[TrialResult]) -> list[TrialResult]:
    """The best trial of each variant, and the best finalist."""
    best: dict[str | None, TrialResult] = {}
    for each in rank(study, trials):
        best.setdefault(None if each.trial.is_finalist else each.trial.variant, each)
    return list(best.values())


def run_ids(trials: Iterable[TrialResult]) -> set[str]:
    return {run.id for trial in trials for run in trial.runs}
