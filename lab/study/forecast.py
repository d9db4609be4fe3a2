"""Checking and timing the runs that a study has yet to train. Both load the encoders."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from lab.corpus.audit import training_notes
from lab.runs.folder import RunFolder
from lab.runs.plan import RunPlan, plan_run
from lab.study.file import Variant
from lab.study.results import StudyResults
from lab.study.space import Values
from lab.study.trials import plan_at


@dataclass(frozen=True)
class Forecast:
    by_run: dict[str, float]  # seconds, with the trunks that are yet to be trained
    total: float  # with the runs that are yet to be chosen, and as if none were pruned


def check_pending(results: StudyResults) -> list[str]:
    """Raise now what would otherwise stop a run hours into the study, and give the notes on its data."""
    corpora = {}
    for variant, values, plan in (*_pending(results), *_stand_ins(results)):
        from lab.runs.execution import check_run  # a finished study needs no torch

        with variant.blame(values):
            check_run(plan)
            if second := results.study.second_objective:
                plan_run(plan.settings.model_copy(update={"objective": second}))
        corpora[frozenset(plan.corpus.digests.items())] = plan.corpus
    return list(dict.fromkeys(note for corpus in corpora.values() for note in training_notes(corpus)))


def forecast(results: StudyResults) -> Forecast:
    """How long the rest will take on this machine with one worker, from timing a few steps."""
    from lab.runs.estimate import estimate_seconds

    check_pending(results)
    by_run = {plan.id: estimate_seconds(plan) for _, _, plan in _pending(results)}
    planned = [plan for *_, plan in (*_pending(results), *_stand_ins(results))]
    loaded = {each.id for plan in planned for each in (plan.trunk, plan.teacher) if each}
    by_run |= {
        name: estimate_seconds(each)
        for name, each in {each.id: each for plan in planned for each in plan.needs}.items()
        if not RunFolder.of(each, results.workspace.runs).satisfies(each, weights=name in loaded)
    }
    typical: dict[str, list[float]] = {}
    for variant, _, plan in _stand_ins(results):
        typical.setdefault(variant.name, []).append(estimate_seconds(plan))
    unproposed = sum(fmean(seconds) * results.unproposed[name] for name, seconds in typical.items())
    known = [*by_run.values()] or [seconds for each in typical.values() for seconds in each] or [0]
    unchosen = unproposed * len(results.study.seeds) + fmean(known) * results.unchosen_finalist_runs
    return Forecast(by_run, sum(by_run.values()) + unchosen)


def _pending(results: StudyResults) -> Iterator[tuple[Variant, Values, RunPlan]]:
    for result in *results.trials, *results.finalists:
        variant, values = results.study.variants[result.trial.variant], result.trial.values
        if seeds := [run.seed for run in result.runs if run.state not in ("complete", "pruned")]:
            plan = plan_at(variant, values, seeds[0])
            yield from ((variant, values, plan.with_seed(seed)) for seed in seeds)


def _stand_ins(results: StudyResults) -> Iterator[tuple[Variant, Values, RunPlan]]:
    """Runs that span the space, in place of those that TPE has yet to choose."""
    study = results.study
    for name, variant in study.variants.items():
        for values in study.points_to_check(variant) if results.unproposed[name] else ():
            yield variant, values, plan_at(variant, values, study.seeds[0])
