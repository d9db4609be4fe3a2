"""The runs that others need first, such as trunks. Each is a job of its own."""

from collections.abc import Iterable
from pathlib import Path

from lab.errors import LabError
from lab.runs.folder import check_needs, unmet_needs
from lab.runs.plan import RunPlan
from lab.study.executors import Job
from lab.study.state import StudyState


class Needs:
    """Looks at a run's folders once, until told to `forget`."""

    def __init__(self, runs_folder: Path, state: StudyState) -> None:
        self._runs_folder, self._state = runs_folder, state
        self._jobs: dict[tuple[str, bool], list[Job]] = {}

    def forget(self) -> None:
        self._jobs.clear()

    def jobs_before(self, plan: RunPlan, weights: bool = False) -> list[Job]:
        """Those of the run's unmet needs, however indirect, that have none of their own."""
        if (plan.id, weights) not in self._jobs:
            stale = self._state.to_retrain
            unmet = unmet_needs(plan, self._runs_folder, weights)
            unmet += [need for need in plan.needed.values() if need.plan.id in stale]
            jobs = []
            for need in unmet:
                earlier = self.jobs_before(need.plan, need.weights)
                jobs += earlier or [Job.of(need.plan, weights=need.weights, retrain=need.plan.id in stale)]
            self._jobs[plan.id, weights] = list(dict.fromkeys(jobs))
        return self._jobs[plan.id, weights]

    def failures_of(self, plans: Iterable[RunPlan]) -> dict[str, str]:
        """Why each of these can't be trained, for those that need a run which failed or learnt nothing."""
        return {plan.id: cause for plan in plans if (cause := self._failure_of(plan))}

    def _failure_of(self, plan: RunPlan) -> str | None:
        failures, roles = self._state.failures, self._state.needs
        if jobs := self.jobs_before(plan):
            failed = next((job.id for job in jobs if job.id in failures), None)
            return failed and f"Its {roles[failed]} {failed} failed: {failures[failed]}"
        try:
            check_needs(plan, self._runs_folder)
        except LabError as error:
            return str(error)
        return None
