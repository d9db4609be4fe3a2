"""Finding and deleting the weights and checkpoints that a study no longer needs. Scores always stay."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lab.errors import LabError
from lab.files import files_under
from lab.runs.folder import RunFolder
from lab.study.file import Study
from lab.study.folder import StudyFolder
from lab.study.results import RunResult, StudyResults, read_results
from lab.study.weights import is_expendable, kept_by_others, wanted_weights
from lab.workspace import Workspace


@dataclass(frozen=True)
class Surplus:
    run: RunFolder
    with_weights: bool  # or only what an unfinished training left
    reason: str

    @property
    def size(self) -> int:
        """In bytes."""
        paths = self.run.leftovers + [self.run.model_folder] * self.with_weights
        return sum(file.stat().st_size for path in paths for file in files_under(path))


@dataclass(frozen=True)
class Cleaning:
    surplus: list[Surplus]
    _folder: StudyFolder

    def delete(self) -> None:
        state = self._folder.read()
        # Claims may have come while the user was asked.
        kept = kept_by_others(self._folder)
        going = [item for item in self.surplus if item.run.path.name not in kept and is_expendable(item.run)]
        kept |= _trunks_in_use(self._folder.workspace, going)
        for surplus in self.surplus:
            run, name = surplus.run, surplus.run.path.name
            if surplus.with_weights and name not in kept and is_expendable(run):
                run.drop_weights()
                state.weights_made.discard(name)
                for claim in state.claims:
                    claim.runs.discard(name)
            if not run.is_running:
                run.drop_leftovers()
        self._folder.write(state)


@contextmanager
def cleaning(study: Study, workspace: Workspace) -> Iterator[Cleaning]:
    """What could be deleted. Nothing is, until `delete` is called, and the study can't start meanwhile."""
    folder = StudyFolder(workspace, study.name)
    with folder.lock_if_free() as is_free:
        if not is_free:
            raise LabError(f"The study {study.name} is running. Clean it when it has stopped.")
        found = list(_find_surplus(study, folder))
        in_use = _trunks_in_use(workspace, found)
        yield Cleaning([surplus for surplus in found if surplus.run.path.name not in in_use], folder)


def _find_surplus(study: Study, folder: StudyFolder) -> Iterator[Surplus]:
    results = read_results(study, folder.workspace)
    state, trials = results.state, [*results.listed, *results.finalists]
    current = {run.id: run for trial in trials for run in trial.runs}
    wanted = wanted_weights(study, trials) | state.bases
    if not results.is_over:
        wanted |= state.needs.keys()
    if study.overrides:  # the file's own best model is not theirs to give up
        wanted |= {run for claim in state.claims if not claim.overrides for run in claim.runs}
    will_resume = {name for name, run in current.items() if not run.is_settled}
    will_resume |= {run.folder.path.name for run in results.needed if run.state == "pending"}
    for name in sorted(state.weights_made - kept_by_others(folder) - will_resume):
        run, result = RunFolder(folder.workspace.runs / name), current.get(name)
        if run.is_running or (not result and _may_be_a_finalist_again(run, results)):
            continue
        with_weights = run.model_folder.exists() and name not in wanted and is_expendable(run)
        if with_weights or run.leftovers:
            yield Surplus(run, with_weights, _reason(result, with_weights, state.needs.get(name)))


def _trunks_in_use(workspace: Workspace, surplus: list[Surplus]) -> set[str]:
    """An adapted run stores only its differences from its trunk, which must stay for as long as it does."""
    going = {item.run for item in surplus if item.with_weights}
    runs = (RunFolder(folder.parent) for folder in workspace.runs.glob("*/model") if going)
    in_use, staying = set(), [run for run in runs if run not in going]
    while staying:
        run = staying.pop()
        if run.record_file.is_file() and (trunk := run.record.trunk) and trunk not in in_use:
            in_use.add(trunk)
            staying.append(RunFolder(workspace.runs / trunk))  # it may itself rest on another
    return in_use


def _may_be_a_finalist_again(run: RunFolder, results: StudyResults) -> bool:
    """A search that has grown has no finalists until it is over, and may then choose the same ones."""
    if not (rule := results.study.finalists) or not results.unchosen_finalist_runs:
        return False
    return run.record_file.exists() and run.record.settings["seed"] in rule.seeds


def _reason(result: RunResult | None, with_weights: bool, role: str | None) -> str:
    if not result:
        return f"a {role} that is not in use" if role else "no longer in the study"
    return "not kept by keep_weights" if result.record and with_weights else result.state
