"""What one of a study's trials ran: its settings, corpus, questions and predictions."""

import warnings
from contextlib import suppress
from statistics import fmean

from lab.analysis.outputs import Outputs, control_of_run, outputs_of_run, questions_of_run
from lab.analysis.overlap import Overlap, known_language, listed_terms, overlap
from lab.analysis.systems import System
from lab.corpus import Corpus, load_corpus
from lab.document import with_types
from lab.errors import LabError
from lab.progress import OnNote
from lab.questions import QuestionSettings
from lab.runs.folder import RunRecord
from lab.runs.settings import RunSettings
from lab.study.file import Study
from lab.study.results import RunResult, Split, StudyResults, TrialResult, read_results
from lab.workspace import Workspace

QUESTIONS, N, SHOTS = "model.questions", "model.questions.n", "data.shots"


def current_results(study: Study, workspace: Workspace, on_note: OnNote = warnings.warn) -> StudyResults:
    """Never of runs whose data or questions have changed since."""
    current, last = read_results(study, workspace), read_results(study, workspace, check_data=False)
    finished = {trial.trial.id for trial in current.ranked}
    if not (renamed := [trial for trial in last.ranked if trial.trial.id not in finished]):
        return current
    which = f"{len(renamed)} of the study's {len(last.ranked)} finished settings"
    if all(_has_todays_data(last, trial) for trial in renamed):
        on_note(f"{which} ran with an earlier model, encoder or default. These are their scores as they ran.")
        return last
    message = f"The data or questions have changed since {which} ran, so their scores are out of date."
    if not finished:
        raise LabError(f"{message} Run the study again.")
    on_note(message)
    return current


def _has_todays_data(results: StudyResults, trial: TrialResult) -> bool:
    plans, records = results.planner.plans_of(trial.trial), trial.records
    planned = [(plan.corpus.digests, plan.questions) for plan in plans]
    return planned == [(record.data, record.questions) for record in records]


def settings_of(results: StudyResults, trial: TrialResult, seed: int | None = None) -> RunSettings:
    return results.study.variants[trial.trial.variant].settings(trial.trial.values, seed)


def questions_of(trial: TrialResult) -> QuestionSettings:
    if not (questions := questions_of_run(trial.records[0])):
        raise LabError(f"{trial.label} reads no questions.")
    return questions


def control_kind(trial: TrialResult) -> str:
    """Empty for a real setting. Known once a run is complete."""
    return control_of_run(trial.records[0]) if trial.records else ""


def system_of(trial: TrialResult, name: str | None = None) -> System:
    paths = {repeat.seed: tuple(run.folder.path for run in repeat.runs) for repeat in trial.repeats}
    return System(name or trial.label, paths, bool(control_kind(trial)))


def record_of(run: RunResult) -> RunRecord:
    if not run.record:
        raise LabError(f"The run {run.id} is not finished.")
    return run.record


def scored_types(run: RunResult) -> list[str]:
    """Those that count towards its trial's score: with type folds, only its own fold's."""
    record = record_of(run)
    return [name for name in record.questions if run.fold is None or name in record.few_shot_types]


def mean_pieces(trial: TrialResult) -> float | None:
    """The length of its questions in the encoder's pieces, if its runs recorded any."""
    lengths = [record_of(run).question_pieces.get(name) for run in trial.runs for name in scored_types(run)]
    known = [length for length in lengths if length is not None]
    return fmean(known) if known else None


def trial_corpus(results: StudyResults, trial: TrialResult, at: int = 0) -> Corpus:
    """Of the run `trial.runs[at]`, since the support differs by seed and fold.

    Found through the study file: the path in a run's record is stale once the workspace moves.
    """
    run = trial.runs[at]
    data, record = settings_of(results, trial, run.seed).data, record_of(run)
    if run.fold is not None:
        data = data.model_copy(update={"few_shot_types": tuple(record.few_shot_types)})
    with suppress(LabError):
        if (corpus := load_corpus(data, seed=run.seed)).digests == record.data:
            return corpus
    raise LabError("The corpus that the runs read is not at data.path.")


def trial_language(results: StudyResults, trial: TrialResult) -> str:
    return settings_of(results, trial).data.language or known_language(trial_corpus(results, trial).language)


def trial_overlap(results: StudyResults, trial: TrialResult, split: Split) -> dict[str, Overlap]:
    """How much of each type's mentions its first seed's questions give away."""
    questions = questions_of(trial)
    by_type: dict[str, Overlap] = {}
    for place, run in enumerate(trial.repeats[0].runs):
        corpus, types = trial_corpus(results, trial, place), scored_types(run)
        terms = listed_terms(corpus, questions, types)
        by_type |= overlap(with_types(corpus.split(split), types), terms, known_language(corpus.language))
    return dict(sorted(by_type.items()))


def trial_outputs(trial: TrialResult, split: Split, results: StudyResults | None = None) -> Outputs:
    """Its seeds, pooled, with any folds merged. Given the study's `results`, each gets its training set."""

    def of_run(run: RunResult) -> Outputs:
        outputs = outputs_of_run(run.folder, split)
        return (
            outputs.with_corpus(trial_corpus(results, trial, trial.runs.index(run))) if results else outputs
        )

    def of_seed(runs: list[RunResult]) -> Outputs:
        if len(runs) == 1:
            return of_run(runs[0])
        return Outputs.merge_folds([(of_run(run), record_of(run).few_shot_types) for run in runs])

    return Outputs.pool([of_seed(repeat.runs) for repeat in trial.repeats])
