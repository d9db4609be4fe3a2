"""A running study's trials: which runs can start, and what is recorded when one ends."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lab.errors import LabError
from lab.runs.folder import Epoch, RunFolder
from lab.runs.plan import RunPlan
from lab.study.executors import DATA_CHANGED, Ended, Job
from lab.study.folder import StudyFolder
from lab.study.needs import Needs
from lab.study.planning import Planner, input_files, stamp_of
from lab.study.results import StudyResults
from lab.study.search.searches import Searches
from lab.study.space import Values, as_text
from lab.study.state import StudyState, Trial
from lab.study.trial_results import RunResult, TrialResult, can_be_pruned, is_control, read_trial
from lab.study.trials import finalist_of, list_trials, needs_of
from lab.study.weights import drop_beaten_weights, lost_weights

_FAILURES_WITH_CHECKPOINTS = 3  # enough to resume after a bad night, and not a disk's worth in a wide search
_TRIALS_BEFORE_GIVING_UP = 3  # if none has a trunk to go on from; one alone may have drawn a bad one
_Key = tuple[str, str]  # a variant and a trial's id, since variants may share a trial


class TrialQueue:
    """The one owner of a study's state. A new result costs the reading of its own trial, and of no other."""

    def __init__(self, planner: Planner, folder: StudyFolder, state: StudyState) -> None:
        self._study, self._planner, self._folder, self._state = planner.study, planner, folder, state
        self._inputs = planner.inputs
        self.under_way: dict[str, Job] = {}
        self._handed_out: set[Job] = set()
        self._curves: dict[str, list[Epoch]] = defaultdict(list)  # of the runs under way
        self._failed: list[RunFolder] = []
        self._results: dict[_Key, TrialResult] = {}
        self._keys_by_run: dict[str, dict[_Key, None]] = defaultdict(dict)
        self._points: set[tuple[str, str]] = set()  # that each variant has tried or drawn in vain
        self._needs = Needs(folder.workspace.runs, state)
        self._searches = Searches(self._study, folder.journal)
        for trial in state.trials:
            self._read(trial)
        self._choose_finalists()

    @property
    def trials(self) -> list[TrialResult]:
        """In the state's order, which breaks ties."""
        keys = map(_key, (*self._state.trials, *self._state.finalists))
        return [self._results[key] for key in keys if key in self._results]

    def trials_with(self, run: str) -> list[TrialResult]:
        return [self._results[key] for key in self._keys_by_run.get(run, ()) if key in self._results]

    def results(self) -> StudyResults:
        searched = [result for result in self.trials if not result.trial.is_finalist]
        results = StudyResults.of(self._planner, self._folder.workspace, self._state, searched)
        finalists = [result for result in self.trials if result.trial.is_finalist]
        return replace(results, finalists=finalists if finalists and results.qualified else [])

    def next_job(self) -> Job | None:
        """A run whose needs are met. It counts as under way until its end is recorded."""
        job = None
        for candidate in filter(self._is_new_job, self._jobs()):
            if not self._run_folder(candidate.id).is_running:
                job = candidate
                break
            job = job or candidate  # another study trains it, and a worker waits only if there's no other
        if job:
            self.under_way[job.id] = job
            self._handed_out.add(job)
            if not self._run_folder(job.id).has_weights:
                self._state.weights_made.add(job.id)
                self._folder.write(self._state)
        return job

    def _is_new_job(self, job: Job) -> bool:
        return job.id not in self.under_way and job not in self._handed_out

    def _jobs(self) -> Iterator[Job]:
        ready = [(plan, False) for result in self._results.values() for plan in self._ready_plans(result)]
        if not ready and not self.under_way and self.results().is_over:
            lost = lost_weights(self._study, self.trials)
            ready = [(self._plan_of(result, run), True) for result, run in lost]
        # What many runs wait for comes first, so that workers don't all come to wait for it at the end.
        waiting = Counter(job for plan, weights in ready for job in self._needs.jobs_before(plan, weights))
        yield from (job for job, count in waiting.items() if count > 1)
        for plan, weights in ready:
            first = self._needs.jobs_before(plan, weights)
            yield from first
            if all(job in self._handed_out and job.id not in self.under_way for job in first):
                yield Job.of(
                    plan,
                    weights=weights,
                    retrain=plan.id in self._state.to_retrain,
                    prunable=self._may_stop_early(plan.id),
                    save_weights=self._may_keep_weights(plan.id),
                )

    def _ready_plans(self, result: TrialResult) -> list[RunPlan]:
        """Where a trial may be pruned, its later runs wait for the verdict on the earlier ones."""
        if result.is_settled:
            return []
        runs = result.runs
        if self._study.pruner and can_be_pruned(self._study, result.trial):
            first_open = next(place for place, run in enumerate(runs) if not run.is_settled)
            if result.steps_are_runs:
                runs = runs[: max(first_open + 1, self._study.pruner.first_epoch)]
            elif first_open == 0:
                runs = runs[:1]
        return [self._plan_of(result, run) for run in runs if not run.is_settled]

    def _plan_of(self, result: TrialResult, run: RunResult) -> RunPlan:
        variant = self._study.variants[result.trial.variant]
        return self._planner.plans(variant, result.trial.values, run.seed)[run.fold or 0]

    def _may_stop_early(self, run: str) -> bool:
        trials = self.trials_with(run)
        return (
            all(can_be_pruned(self._study, result.trial) for result in trials)
            and all(result.runs[0].id == run and not result.steps_are_runs for result in trials)
            and not self._run_folder(run).record_file.exists()  # as when it is trained again to score test
        )

    def _may_keep_weights(self, run: str) -> bool:
        are_controls = all(is_control(self._study, result.trial) for result in self.trials_with(run))
        return run in self._state.needs or not (are_controls or self._study.keep_weights == "none")

    def prunes(self, run: str, epoch: Epoch) -> bool:
        """Whether to stop a run at this epoch."""
        if not self.under_way[run].prunable:
            return False
        curve = self._curves[run] = [*(old for old in self._curves[run] if old.epoch < epoch.epoch), epoch]
        verdicts = [self._searches.stops_at(result.trial, epoch) for result in self.trials_with(run)]
        if is_pruned := all(verdicts) and not epoch.is_last:
            self._state.pruned[run] = curve
        return is_pruned

    def record(self, ended: Ended) -> list[TrialResult]:
        """Note how a run has ended, and give the trials that this changes."""
        del self.under_way[ended.run]
        self._curves.pop(ended.run, None)
        if ended.failure is None:
            self._state.to_retrain.discard(ended.run)
        else:
            self._fail(ended.run, ended.failure)
        changed = [ended.run]
        if ended.run in self._state.needs:
            self._needs.forget()
            doomed = self._needs.failures_of(self._open_plans())
            self._state.failures |= doomed
            changed += doomed
        trials = {_key(result.trial): result.trial for run in changed for result in self.trials_with(run)}
        return [self._read(trial) for trial in trials.values()]

    def _fail(self, run: str, failure: str) -> None:
        self._state.failures[run] = failure
        self._failed.append(self._run_folder(run))
        if len(self._failed) > _FAILURES_WITH_CHECKPOINTS and not (oldest := self._failed.pop(0)).is_running:
            oldest.drop_leftovers()

    def _open_plans(self, variant: str | None = None) -> list[RunPlan]:
        return [
            self._plan_of(result, run)
            for result in self._results.values()
            if not result.is_settled and variant in (None, result.trial.variant)
            for run in result.runs
            if not run.is_settled
        ]

    def add_trials(self) -> list[TrialResult]:
        """TPE's next trial, or once the search is over, the finalists."""
        if self._study.sampler.kind == "tpe":
            for name, left in self.results().unproposed.items():
                if left and not self._would_propose_blind(name) and (proposed := self._propose(name)):
                    return [proposed]
        return self._choose_finalists()

    def _would_propose_blind(self, variant: str) -> bool:
        """While trials wait for one trunk, or it has failed, more would come with no result to go by."""
        trials = [result for result in self._results.values() if result.trial.variant == variant]
        if len(trials) >= _TRIALS_BEFORE_GIVING_UP and all(map(self._lacks_a_need, trials)):
            return True
        waiting: Counter[Job] = Counter()
        for result in trials:
            waiting.update(
                {job for plan in self._ready_plans(result) for job in self._needs.jobs_before(plan)}
            )
        return any(count > 1 and job.id in self.under_way for job, count in waiting.items())

    def _lacks_a_need(self, result: TrialResult) -> bool:
        return bool(self._needs.failures_of(self._plan_of(result, run) for run in result.runs if run.failure))

    def _propose(self, name: str) -> TrialResult | None:
        state, variant = self._state, self._study.variants[name]
        trials = self._planner.possible_trials(variant, self._new_points(name, self._searches.points(name)))
        if not (trial := next((trial for trial in trials if _key(trial) not in self._results), None)):
            self.check_inputs()  # or a corpus that can't be read would pass for a space that is used up
            state.unproposed[name] = 0
            return None
        state.unproposed[name] -= 1
        state.proposals.append(trial)
        places = {variant: place for place, variant in enumerate(self._study.variants)}
        state.trials = sorted([*state.trials, trial], key=lambda listed: places[listed.variant])
        return self._add(trial)

    def _new_points(self, variant: str, points: Iterable[Values]) -> Iterator[Values]:
        for values in points:
            if (point := (variant, as_text(values))) not in self._points:
                self._points.add(point)
                yield values

    def _choose_finalists(self) -> list[TrialResult]:
        """Those that are new. They may change when a failed run is tried again."""
        if not self._study.finalists:
            return []
        state = self._state
        chosen = [finalist_of(self._planner, result.trial, state) for result in self.results().qualified]
        if not chosen or (chosen == state.finalists and _key(chosen[0]) in self._results):
            return []
        self._results = {key: result for key, result in self._results.items() if not result.trial.is_finalist}
        state.finalists = chosen
        return [self._add(trial) for trial in chosen]

    def _add(self, trial: Trial) -> TrialResult:
        plans = self._planner.plans_of(trial)
        self._state.needs |= needs_of(plans)
        self._state.failures |= self._needs.failures_of(plans)
        return self._read(trial)

    def _read(self, trial: Trial) -> TrialResult:
        result = read_trial(self._study, self._folder.workspace, trial, self._state)
        if last := self._searches.stops_after(result):
            self._state.pruned_after.add(last.id)
            result = read_trial(self._study, self._folder.workspace, trial, self._state)
        for run in result.runs:
            self._keys_by_run[run.id][_key(trial)] = None
        self._points.add((trial.variant, as_text(trial.values)))
        self._results[_key(trial)] = result
        self._searches.record(result)
        return result

    def check_inputs(self, finds_new: bool = False) -> None:
        """Runs that are planned from changed files must not join the others. Finding new files is slow."""
        files = input_files(self._study) if finds_new else self._inputs
        if stamp_of(files) != self._state.inputs_stamp:
            list_trials(planner := Planner(self._study), now := self._state.model_copy())
            if {*map(_key, self._state.trials)} - {*map(_key, now.trials)}:
                raise LabError(DATA_CHANGED)
            self._inputs, self._state.inputs_stamp = planner.inputs, now.inputs_stamp

    def save(self) -> None:
        """Write the state, and drop the weights that nothing needs any more."""
        in_use = {*self.under_way, *needs_of(self._open_plans())}
        drop_beaten_weights(self._study, self.trials, self._folder, self._state, in_use)

    def _run_folder(self, run: str) -> RunFolder:
        return RunFolder(self._folder.workspace.runs / run)


def _key(trial: Trial) -> _Key:
    return trial.variant, trial.id
