"""Doing whatever a planned run's folder lacks, after the runs that it needs."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from lab.errors import LabError
from lab.models import MODELS
from lab.models.catalogue import build_model, load_saved_model
from lab.models.model import Model
from lab.models.settings import START
from lab.progress import Progress, part_of, silent
from lab.runs.export import copy_of_start
from lab.runs.folder import RunFolder, check_needs, takes_stand_in
from lab.runs.plan import RunPlan, plan_run
from lab.runs.record import Epoch
from lab.runs.revisions import pinned
from lab.runs.training import score_test, train_model

_TEST_SHARE = 0.03  # of a run's time, roughly


def check_run(plan: RunPlan, runs_folder: Path | None = None) -> None:
    """Fail now if the device is absent, the encoder doesn't load or a question doesn't fit."""
    for run in plan, *plan.needs:
        untrained_model(run, runs_folder).check(run.task)


def untrained_model(plan: RunPlan, runs_folder: Path | None = None) -> Model:
    """Given the runs' folder, on the encoder's revision that it has pinned."""
    settings = plan.settings.model
    if MODELS[settings.kind].identity.get("code") != plan.model_identity.get("code"):
        raise LabError(
            f"This process has other code for the {settings.kind} model than the one that planned the run. "
            "Start the command again, with the same code on every machine."
        )
    if runs_folder and settings.hub_encoder:
        settings = settings.model_copy(
            update={"encoder": pinned(settings.hub_encoder, runs_folder, settings.hub_config_file)}
        )
    model = build_model(settings, plan.language, plan.questions, plan.settings.device)
    if plan.wordings:
        model.use_wordings(plan.wordings)
    return model


def execute(
    plan: RunPlan,
    runs_folder: Path,
    progress: Progress = silent,
    on_epoch: Callable[[Epoch], None] | None = None,
    weights: bool = False,
    retrain: bool = False,
    save_weights: bool = True,
    folder: RunFolder | None = None,
) -> RunFolder:
    """With `weights`, a run that has lost them trains again. An earlier result stays until the new is whole.

    It writes in `folder`, by default the run's own, and finds the runs that it needs in `runs_folder`.
    """
    folder = folder or RunFolder.of(plan, runs_folder)
    if not retrain and folder.satisfies(plan, weights):
        return folder
    model = untrained_model(plan, runs_folder)
    with folder.lock(), ExitStack() as locks:
        if not retrain and folder.satisfies(plan, weights):  # another process finished it meanwhile
            return folder
        was_complete = folder.record_file.is_file()
        if was_complete and folder.record.test and not plan.settings.score_test:
            plan = plan_run(plan.settings.model_copy(update={"score_test": True}))
        trained = 1 - _TEST_SHARE * plan.settings.score_test
        testing = part_of(progress, trained, 1, "test")
        if was_complete and folder.has_weights and model.learns and not retrain:
            model, record = load_saved_model(folder.model_folder, plan.settings.device), folder.record
        else:
            weights = weights or folder.keep_file.exists()
            needed = _run_needs(plan, folder, runs_folder, progress, weights, locks)
            if needed:
                progress("", 0)
            with folder.replacing() as new:
                record = train_model(
                    model, plan, folder, new, needed, part_of(progress, 0, trained), on_epoch
                )
                if save_weights or weights or folder.has_weights:
                    model.save(new.model_folder)
                new.write_settings(plan, runs_folder)
                # The record that this one replaces may have test, and without weights it's now or never.
                if plan.settings.score_test and (was_complete or not new.model_folder.exists()):
                    score_test(model, plan, new, record, testing)
                new.write_record(record)  # an interrupted test pass must not cost the training
        if plan.settings.score_test and not record.test:
            score_test(model, plan, folder, record, testing)
            folder.write_record(record)
    return folder


def _run_needs(
    plan: RunPlan, own: RunFolder, runs_folder: Path, progress: Progress, weights: bool, locks: ExitStack
) -> dict[str, RunFolder]:
    """Their folders by role, finished, and safe from a study that drops weights."""
    folders, borrowed = {}, set()
    for role, need in plan.needed.items():
        folder, wanted = RunFolder.of(need.plan, runs_folder), need.weights or weights
        if need.is_base:
            folder.path.mkdir(parents=True, exist_ok=True)
            folder.base_file.touch()
        elif takes_stand_in(need, folder):
            folder = own.stand_in(role)
        else:
            borrowed.add(folder)
        report = part_of(progress, 0, 1, role)
        folders[role] = execute(need.plan, runs_folder, report, weights=wanted, folder=folder)
    check_needs(plan, runs_folder)
    if start := plan.settings.model.saved_start:
        folders[START] = copy_of_start(start, runs_folder)
    for folder in sorted(borrowed, key=str):
        locks.enter_context(folder.lock())
    return folders
