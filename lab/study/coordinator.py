"""What one machine trains next, and what it records when a run ends."""

import errno
import os
import time

from lab.errors import LabError
from lab.progress import OnNote, Progress
from lab.runs.folder import Epoch, RunFolder
from lab.runs.plan import RunPlan
from lab.study.board import Board
from lab.study.cluster.peers import Peers
from lab.study.file import Study
from lab.study.folder import StudyFolder
from lab.study.meter import Meter
from lab.study.results import StudyResults
from lab.study.servers import Servers
from lab.study.tracking.outages import Link
from lab.study.tracking.tracker import Tracker
from lab.study.trial_results import RunResult, TrialResult, can_be_pruned
from lab.study.trials import DATA_CHANGED, plan_at
from lab.study.workers import Ended, Event, Step

_FULL_DISK = os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "not enough space on the disk"
_FAILURES_WITH_CHECKPOINTS = 3  # enough to resume after a bad night, and not a disk's worth in a wide search


class Coordinator:
    """The single writer of a workspace's ledger, whatever the number of workers. It holds the study's lock.

    Without `on_note` it only brings the indexes up to date, and a fault in MLflow is an error.
    """

    def __init__(
        self,
        study: Study,
        folder: StudyFolder,
        peers: Peers,
        servers: Servers,
        progress: Progress,
        on_note: OnNote | None,
    ) -> None:
        self._study, self._folder, self._peers, self._servers = study, folder, peers, servers
        self._meter = Meter(progress)
        self.deadline = float("inf")  # by the monotonic clock; no run starts after it
        self.waits_for_peers = self._waits_for_trunk = False
        self._started: set[str] = set()
        self._curves: dict[str, list[Epoch]] = {}  # of the runs under way
        self._failed: list[RunFolder] = []
        self._mlflow = Link(self._connect_mlflow, servers.tracking, on_note)
        progress("indexing the finished runs", 0)
        with peers.turn():
            self._board = Board(study, folder, peers, will_train=on_note is not None)
            self._board.save()

    def _connect_mlflow(self) -> Tracker:
        tracker = Tracker(self._study, self._folder.workspace, self._servers)
        tracker.reconcile(self._board.trials, self._live_elsewhere() | self._curves.keys())
        return tracker

    def _live_elsewhere(self) -> set[str]:
        return self._peers.claimed_elsewhere(self._board.unsettled_runs())

    def next_plan(self) -> RunPlan | None:
        self.waits_for_peers = False
        if time.monotonic() >= self.deadline:
            return None
        with self._peers.turn():
            self._board.hear_peers()
            self._mlflow.log()
            while not (plan := self._start_a_run()):
                # While a trunk is being trained elsewhere, more proposals would be made blind.
                if self._waits_for_trunk or not (self._board.propose() or self._board.choose_finalists()):
                    return None
                self._index_new_trials()
        left = len(self._board.unsettled_runs() - self._started)
        left += (results := self._board.results()).unproposed_runs + results.unchosen_finalist_runs
        self._meter.begin(plan.id, left)
        return plan

    def _index_new_trials(self) -> None:
        """Another study may have trained them already."""
        ledger = self._board.ledger
        for trial in (*ledger.proposals[-1:], *ledger.finalists):
            self._log_trials_with(next(iter(trial.runs.values())))

    def _log_trials_with(self, run: str) -> None:
        trials = [each for each in self._board.trials_with(run) if any(one.is_settled for one in each.runs)]
        self._mlflow.log(lambda tracker: list(map(tracker.sync, trials)))

    def _start_a_run(self) -> RunPlan | None:
        self._waits_for_trunk = False
        for result, run in self._board.ready():
            if run.id in self._started:
                continue
            if self._peers.claim(run.id):
                plan = plan_at(self._study.variants[result.trial.variant], result.trial.values, run.seed)
                if plan.id != run.id:
                    raise LabError(DATA_CHANGED)
                if self._peers.claim_trunk(plan):
                    self._begin(result, run)
                    return plan
                self._peers.release(run.id)
                self._waits_for_trunk = True
            self.waits_for_peers = True
        return None

    def _begin(self, result: TrialResult, run: RunResult) -> None:
        self._started.add(run.id)
        self._curves[run.id] = []
        if not run.folder.has_weights:
            self._board.ledger.weights_made.add(run.id)
        self._folder.write(self._board.ledger)
        self._mlflow.log(lambda tracker: tracker.start_run(result, run))

    def listen(self, plan: RunPlan, event: Event) -> bool:
        match event:
            case Step():
                self._meter.step(plan.id, event)
            case Epoch():
                self._mlflow.log(lambda tracker: tracker.log_epoch(plan.id, event), may_connect=False)
                return self._prunes(plan.id, event)
            case Ended(failure):
                self._end(plan, failure)
        return False

    def _prunes(self, run: str, epoch: Epoch) -> bool:
        self._curves[run].append(epoch)
        verdicts = [
            can_be_pruned(self._study, each.trial)
            and each.runs[0].id == run
            and not each.runs[0].folder.record_file.exists()  # it is trained again only to score test
            and self._board.searches.should_stop(each.trial, [epoch])
            for each in self._board.trials_with(run)
        ]
        if is_pruned := bool(verdicts) and all(verdicts) and not epoch.is_last:
            self._board.ledger.pruned[run] = self._curves[run]
        return is_pruned

    def _end(self, plan: RunPlan, failure: str | None) -> None:
        del self._curves[plan.id]
        self._meter.end(plan.id)
        if failure is not None:
            if any(sign in failure for sign in _FULL_DISK):  # every other run would fail alike
                raise LabError(
                    f"The disk is full: {failure}\nThe finished runs are whole. Free some space, as with "
                    "`lab study clean`, and run the same command again."
                )
            self._board.ledger.failures[plan.id] = failure
            self._failed.append(RunFolder.of(plan, self._folder.workspace.runs))
            if (
                len(self._failed) > _FAILURES_WITH_CHECKPOINTS
                and not (oldest := self._failed.pop(0)).is_running
            ):
                oldest.drop_leftovers()
        with self._peers.turn():
            self._board.hear_peers()
            self._board.update([plan.id])
            self._peers.release(plan.id)
            self._board.save()
            self._log_trials_with(plan.id)

    def finish(self) -> StudyResults:
        self._board.check_inputs()
        with self._peers.turn():
            self._board.hear_peers()
            self._board.choose_finalists()
            self._board.save(take_weights=True)
            results, live = self._board.results(), self._live_elsewhere()
            # Another machine may have died between sharing a run and logging it.
            self._mlflow.try_now(afresh=self._servers.storage is not None)
            self._mlflow.log(lambda tracker: tracker.finish(results, live))
        return results

    def abort(self) -> None:
        with self._peers.turn():
            self._board.hear_peers()
            live = self._live_elsewhere()
            self._mlflow.log(lambda tracker: tracker.close(self._board.trials, live), may_connect=False)
