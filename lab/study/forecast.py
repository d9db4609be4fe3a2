"""Checking and timing the runs that a study has yet to train."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from statistics import fmean

from lab.corpus import Corpus
from lab.corpus.audit import training_notes
from lab.errors import LabError
from lab.runs.estimate import Timings, estimate_seconds
from lab.runs.folder import unmet_needs
from lab.runs.plan import RunPlan, plan_run
from lab.runs.revisions import PINS_FILE, pinned
from lab.study.file import Study
from lab.study.folder import StudyFolder
from lab.study.planning import Planner, stamp_of
from lab.study.results import StudyResults, results_in
from lab.study.space import Values, Variant
from lab.study.state import StudyState
from lab.study.trials import refresh_trials
from lab.workspace import Workspace


@dataclass(frozen=True)
class Forecast:
    by_run: dict[str, float]  # seconds, with the trunks that are yet to be trained
    total: float  # with the runs that are yet to be chosen, and as if none were pruned


def check_pending(results: StudyResults) -> list[str]:
    """Raise now what would otherwise stop a run hours into the study, and give the notes on its data."""
    _check_revisions(results)
    checker = _Checker(results)
    corpora: dict[object, Corpus] = {}
    for variant, values, plans in (*_pending(results), *_stand_ins(results)):
        checker.check(variant, values, plans)
        first_seed = plans[: results.runs_in_a_repeat]  # the others' episodes would add much the same notes
        corpora |= {frozenset(plan.corpus.digests.items()): plan.corpus for plan in first_seed}
    notes = [note for corpus in corpora.values() for note in training_notes(corpus)]
    for folds in results.planner.folds.values() if corpora else ():
        notes += [
            f"{name} is in no fold and has no score: {why}." for name, why in folds.always_frequent.items()
        ]
    return list(dict.fromkeys(notes))


class _Checker:
    """Checks a trunk once, however many runs share it."""

    def __init__(self, results: StudyResults) -> None:
        self._results = results
        self._needs: set[str] = set()

    def check(self, variant: Variant, values: Values, plans: list[RunPlan]) -> None:
        from lab.runs.execution import check_run  # a finished study needs no torch

        with variant.blame(values):
            for plan in plans:
                new = {role: need for role, need in plan.needed.items() if need.plan.id not in self._needs}
                check_run(replace(plan, needed=new), self._results.workspace.runs)
                self._needs.update(need.plan.id for need in new.values())
            if second := self._results.study.second_objective:
                plan_run(plans[0].settings.model_copy(update={"objective": second}))


def _check_revisions(results: StudyResults) -> None:
    """A workspace pins each hub encoder, but runs may have been copied in from another."""
    revisions: dict[str, dict[str, str]] = defaultdict(dict)  # who has each commit, by encoder
    for record in filter(None, [run.record for run in results.runs_and_needs]):
        if record.encoder_revision and (encoder := record.model.hub_encoder):
            revisions[encoder].setdefault(record.encoder_revision, f"the run {record.id}")
    unfinished = (*_pending(results), *_stand_ins(results)) if revisions else ()
    models = [plan.settings.model for *_, plans in unfinished for plan in plans]
    for encoder, config_file in {(model.hub_encoder, model.hub_config_file) for model in models}:
        if encoder and encoder in revisions:
            commit = pinned(encoder, results.workspace.runs, config_file).rpartition("@")[2]
            revisions[encoder].setdefault(commit, f"runs/{PINS_FILE}, for the pending runs")
    for encoder, holders in revisions.items():
        if len(holders) > 1:
            raise LabError(
                f"The study would mix two revisions of {encoder}: "
                f"{', and '.join(f'{commit} ({holder})' for commit, holder in holders.items())}. "
                f"Put the one that you want in runs/{PINS_FILE}, or train all the runs again with --retrain."
            )


def planned_results(study: Study, workspace: Workspace) -> StudyResults:
    """As `read_results`, but this machine remembers the trials of a study that has yet to run."""
    planner, state = Planner(study), StudyFolder(workspace, study.name).read_for(study.file)
    timings, key = _memory_of(planner, state.model_dump_json())
    if remembered := timings.get(key):
        state = StudyState.model_validate(remembered)
    else:
        refresh_trials(planner, state)
        timings.put(key, state.model_dump(mode="json"))
    return results_in(planner, workspace, state)


def forecast(results: StudyResults) -> Forecast:
    """How long the rest will take on this machine with one worker, from timing a few steps."""
    states = [[run.id, run.state] for run in results.runs]
    needs = [[run.state, run.folder.has_weights] for run in results.needed]
    timings, key = _memory_of(results.planner, [states, needs, results.counts(), results.study.objectives])
    if remembered := timings.get(key):
        return Forecast(**remembered)
    timings.put(key, asdict(expected := _estimate(results)))
    return expected


def _memory_of(planner: Planner, standing: object) -> tuple[Timings, object]:
    """Planning reads the corpus and builds every question, so it is kept until a file changes."""
    study = planner.study
    return Timings(study.spanning_runs[0].device), [study.digest, stamp_of(planner.inputs), standing]


def _estimate(results: StudyResults) -> Forecast:
    trials, stand_ins = list(_pending(results)), list(_stand_ins(results))
    if not trials and not stand_ins:
        return Forecast({}, 0)
    checker = _Checker(results)
    for variant, values, plans in (*trials, *stand_ins):
        # Checking loads torch, so one that has passed on this machine is remembered.
        timings, key = Timings(plans[0].settings.device), [results.study.objectives, plans[0].id]
        if not timings.get(key):
            checker.check(variant, values, plans)
            timings.put(key, True)
    pending = [plan for *_, plans in trials for plan in plans]
    by_run = {plan.id: estimate_seconds(plan) for plan in pending}
    waiting = [*pending, *(plan for *_, plans in stand_ins for plan in plans)]
    while waiting:
        for need in unmet_needs(waiting.pop(), results.workspace.runs):
            if need.plan.id not in by_run:
                by_run[need.plan.id] = estimate_seconds(need.plan)
                waiting.append(need.plan)
    typical: dict[str, list[float]] = {}  # the seconds of a seed, by variant
    for variant, _, plans in stand_ins:
        typical.setdefault(variant.name, []).append(sum(map(estimate_seconds, plans)))
    unproposed = sum(fmean(seconds) * results.unproposed[name] for name, seconds in typical.items())
    a_run = [by_run[plan.id] for plan in pending]
    a_run += [seconds / results.runs_in_a_repeat for of_variant in typical.values() for seconds in of_variant]
    unchosen = unproposed * len(results.study.seeds) + fmean(a_run) * results.unchosen_finalist_runs
    return Forecast(by_run, sum(by_run.values()) + unchosen)


def _pending(results: StudyResults) -> Iterator[tuple[Variant, Values, list[RunPlan]]]:
    for result in results.all_trials:
        if names := {run.id for run in result.runs if run.state not in ("complete", "pruned")}:
            plans = [plan for plan in results.planner.plans_of(result.trial) if plan.id in names]
            if plans:
                yield results.study.variants[result.trial.variant], result.trial.values, plans


def _stand_ins(results: StudyResults) -> Iterator[tuple[Variant, Values, list[RunPlan]]]:
    """A seed's runs at points that span the space, in place of those that TPE has yet to choose."""
    study = results.study
    for name, variant in study.variants.items():
        for values in study.points_to_check(variant) if results.unproposed[name] else ():
            yield variant, values, results.planner.plans(variant, values, study.seeds[0])
