"""Training a planned run and writing its folder."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from platform import python_version
from typing import Any

import yaml

from lab.corpus.formats import native
from lab.document import Document
from lab.files import write_text
from lab.models.baselines.ensemble import Ensemble
from lab.models.baselines.sodner import Sodner
from lab.models.catalogue import build_model, load_saved_model
from lab.models.model import Model
from lab.models.neural import NeuralModel
from lab.models.reader import Reader
from lab.models.settings import NeuralSettings
from lab.neural import pretrained
from lab.neural.checkpoint import Checkpoint
from lab.progress import Progress, part_of, silent
from lab.runs.checks import training_of
from lab.runs.folder import Epoch, RunFolder, RunRecord
from lab.runs.members import combine_on_dev, gather_members
from lab.runs.plan import RunPlan, plan_run
from lab.scoring import Scores, score
from lab.scoring.thresholds import CHOICES, cross_tuned, tune_thresholds

_PACKAGES = "mrc-lab", "torch", "transformers", "tokenizers", "numpy"
_LANGUAGE_PACKAGES = {"ru": ("razdel", "pymorphy3"), "th": ("pythainlp",)}
_TEST_SHARE = 0.03  # of a run's time, roughly


def check_run(plan: RunPlan) -> None:
    """Fail now if the device is absent, the encoder doesn't load or a question doesn't fit."""
    for each in plan, *plan.needs:
        if isinstance(model := untrained_model(each), NeuralModel):
            pretrained.check_weights(model.settings.encoder_for(plan.language))
        if isinstance(model, Sodner) and model.settings.parses:
            for split in "train", "dev", *["test"] * plan.settings.score_test:
                model.windows_of(each.labelled(split))
            model.windows_of(each.unannotated() if each.teacher else ())
        if isinstance(model, Ensemble):
            gather_members(each, {})  # those from outside can be checked already


def untrained_model(plan: RunPlan) -> Model:
    model = build_model(plan.settings.model, plan.language, plan.questions, plan.settings.device)
    if isinstance(model, Reader) and plan.wordings:
        model.redraw_from(plan.wordings)
    return model


def execute(
    plan: RunPlan,
    runs_folder: Path,
    progress: Progress = silent,
    on_epoch: Callable[[Epoch], None] | None = None,
    weights: bool = False,
    preparing: Progress | None = None,
    folder: RunFolder | None = None,
) -> RunFolder:
    """Do whatever the run's folder lacks. With `weights`, a run that has lost them trains again.

    A trunk, a teacher or a member takes long, so each is a job of its own, told to `preparing`.
    """
    folder, preparing = folder or RunFolder.of(plan, runs_folder), preparing or progress
    if folder.satisfies(plan, weights):
        return folder
    model = untrained_model(plan)
    with folder.lock(), ExitStack() as locks:
        if folder.satisfies(plan, weights):  # another process finished it meanwhile
            return folder
        with_test = plan.settings.score_test or (
            folder.record_file.is_file() and folder.record.test is not None
        )
        trained = 1 - _TEST_SHARE * with_test
        testing = part_of(progress, trained, 1, "test")
        if isinstance(model, Ensemble):
            plan = plan_run(plan.settings.model_copy(update={"score_test": with_test}))
            weights = weights or folder.keep_file.exists()  # making it again must not cost its copies
            members = {
                name: _ensure(member, runs_folder, part_of(preparing, 0, 1, f"member {name}"), weights)
                for name, member in plan.members.items()
            }
            for member in sorted(set(members.values()), key=str):  # a study drops no weights of a locked run
                locks.enter_context(member.lock())
            model.members = gather_members(plan, members)
        # An ensemble costs nothing to make again, and its members have since predicted test.
        if folder.record_file.is_file() and folder.has_weights and not isinstance(model, Ensemble):
            model, record = load_saved_model(folder.model_folder, plan.settings.device), folder.record
        else:
            taught = _taught_documents(plan, runs_folder, preparing)
            if (trunk := _ensure_trunk(plan, runs_folder, preparing)) or taught:
                progress("", 0)
            with folder.replacing() as new:
                training = part_of(progress, 0, trained)
                record = _train(
                    model, plan, new, _checkpoint(folder, trunk), trunk, taught, training, on_epoch
                )
                if with_test and folder.record_file.is_file():  # the record that it replaces may have test
                    _score_test(model, plan, new, record, testing)
                new.write_record(record)  # an interrupted test pass must not cost the training
        if with_test and not record.test:
            _score_test(model, plan, folder, record, testing)
            folder.write_record(record)
    return folder


def _ensure_trunk(plan: RunPlan, runs_folder: Path, progress: Progress) -> RunFolder | None:
    if plan.trunk is None:
        return None
    folder = RunFolder.of(plan.trunk, runs_folder)
    folder.path.mkdir(exist_ok=True)
    folder.keep_file.touch()
    return _ensure(plan.trunk, runs_folder, part_of(progress, 0, 1, "trunk"), weights=True)


def _taught_documents(plan: RunPlan, runs_folder: Path, progress: Progress) -> list[Document]:
    """The teacher's labels. The student's folder keeps them, so that it never needs the teacher again."""
    if plan.teacher is None:
        return []
    folder, teacher = RunFolder.of(plan, runs_folder), RunFolder.of(plan.teacher, runs_folder)
    if not (file := folder.predictions_file("unannotated")).is_file():
        # Training a finished run again would rewrite its record, and on a GPU change its scores.
        if not teacher.satisfies(plan.teacher, weights=True):
            teaching = part_of(progress, 0, 1, "teacher")
            teacher = execute(plan.teacher, runs_folder, teaching, weights=True, folder=folder.own_teacher)
        with teacher.lock():  # a study drops no weights of a locked run
            model = load_saved_model(teacher.model_folder, plan.settings.device)
        native.write(model.predict(plan.unannotated()), file)
        folder.own_teacher.drop_weights()
    return list(native.read(file))


def _ensure(plan: RunPlan, runs_folder: Path, progress: Progress, weights: bool) -> RunFolder:
    # Waiting for another process is no job of ours, and would restart the study's estimate at every try.
    if not (folder := RunFolder.of(plan, runs_folder)).satisfies(plan, weights) and not folder.is_running:
        progress("", 0)
    return execute(plan, runs_folder, progress, weights=weights)


def _checkpoint(folder: RunFolder, trunk: RunFolder | None) -> Checkpoint:
    """A training that began from other weights of the trunk starts again."""
    checkpoint, origin = Checkpoint(folder.checkpoint_file), trunk.weights_digest if trunk else None
    if checkpoint.notes.get("trunk_weights", origin) != origin:
        checkpoint.delete()
        checkpoint = Checkpoint(folder.checkpoint_file)
    checkpoint.notes["trunk_weights"] = origin
    return checkpoint


def _train(
    model: Model,
    plan: RunPlan,
    folder: RunFolder,
    checkpoint: Checkpoint,
    trunk: RunFolder | None,
    taught: list[Document],
    progress: Progress,
    on_epoch: Callable[[Epoch], None] | None,
) -> RunRecord:
    settings, dev, versions = plan.settings, plan.labelled("dev"), _versions(plan, model)
    history: list[dict[str, Any]] = checkpoint.notes.setdefault("history", [])
    outcomes: dict[int, tuple[list[Document], dict[str, float]]] = {}

    def validate(number: int, loss: float, report: Progress) -> float:
        outcomes[number] = _predict_dev(model, plan, report)
        scores = score(dev, outcomes[number][0], plan.corpus.few_shot_types).summary()
        seconds = checkpoint.seconds - sum(each["seconds"] for each in history)
        epoch = Epoch(epoch=number, loss=loss, seconds=seconds, dev=scores)
        history.append(epoch.model_dump())
        if on_epoch:
            on_epoch(
                epoch.model_copy(update={"is_last": number == (training_of(model.settings).epochs or 1)})
            )
        return scores[settings.objective]

    if on_epoch:
        for each in history:  # a resumed run's listener gets the whole curve too
            on_epoch(Epoch(**each))
    if trunk and isinstance(model, NeuralModel):
        model.trunk = trunk.model_folder
    documents = plan.training_documents() + taught
    best_epoch = model.fit(documents, validate, settings.seed, progress, checkpoint)
    # The best epoch may have been scored before an interruption.
    predicted, model.thresholds = outcomes.get(best_epoch) or _predict_dev(model, plan, silent)
    model.save(folder.model_folder)
    as_asked = settings.model_dump(mode="json", exclude={"device"})
    write_text(folder.settings_file, yaml.safe_dump(as_asked, allow_unicode=True, sort_keys=False))
    return RunRecord(
        id=plan.id,
        settings=settings.model_copy(update={"model": model.settings, "score_test": False}).model_dump(
            mode="json"
        ),
        questions=plan.questions,
        data=plan.corpus.digests,
        few_shot_types=list(plan.corpus.few_shot_types),
        trunk=plan.trunk.id if plan.trunk else None,
        trunk_weights=checkpoint.notes["trunk_weights"],
        teacher=plan.teacher.id if plan.teacher else None,
        thresholds=model.thresholds,
        choices=model.choices if isinstance(model, Ensemble) else {},
        weightless_members=model.weightless if isinstance(model, Ensemble) else [],
        train_mentions=Counter(each.type for text in plan.labelled("train") for each in text.mentions or ()),
        versions=versions,
        hardware=model.hardware,
        best_epoch=best_epoch,
        seconds=checkpoint.seconds,
        history=[Epoch(**each) for each in history],
        dev=_keep_and_score(plan, folder, "dev", predicted),
        out_of_reach={split: model.out_of_reach(plan.labelled(split)) for split in ("train", "dev")},
    )


def _predict_dev(model: Model, plan: RunPlan, progress: Progress) -> tuple[list[Document], dict[str, float]]:
    """The predictions that are scored, and the thresholds tuned on all of dev, if the plan tunes any."""
    dev, settings = plan.labelled("dev"), plan.settings.model
    if isinstance(model, Ensemble):
        return combine_on_dev(model, plan, progress), {}
    if settings.tune_thresholds is None:
        return model.predict(dev, progress=progress), {}
    types = [
        each
        for each in model.types
        if settings.tune_thresholds == "all" or each in plan.corpus.few_shot_types
    ]
    tuning = (
        dev,
        model.predict(dev, min(settings.threshold, *CHOICES) or None, progress),
        types,
        settings.threshold,
    )
    return cross_tuned(*tuning), tune_thresholds(*tuning)


def _score_test(
    model: Model, plan: RunPlan, folder: RunFolder, record: RunRecord, progress: Progress
) -> None:
    test = plan.labelled("test")
    record.test = _keep_and_score(plan, folder, "test", model.predict(test, progress=progress))
    record.out_of_reach["test"] = model.out_of_reach(test)
    record.settings["score_test"] = True


def _keep_and_score(plan: RunPlan, folder: RunFolder, split: str, predicted: list[Document]) -> Scores:
    native.write(plan.labelled(split), folder.gold_file(split))
    native.write(predicted, folder.predictions_file(split))
    return score(plan.labelled(split), predicted, plan.corpus.few_shot_types)


def _versions(plan: RunPlan, model: Model) -> dict[str, str]:
    packages = *_PACKAGES, *_LANGUAGE_PACKAGES.get(plan.language, ("simplemma", "bm25s"))
    versions = {"python": python_version()} | {package: version(package) for package in packages}
    for package in model.packages:
        with suppress(PackageNotFoundError):  # not every setting needs it
            versions[package] = version(package)
    if isinstance(settings := plan.settings.model, NeuralSettings):
        encoder = settings.encoder_for(plan.language)
        if commit := pretrained.revision(encoder):
            versions[encoder] = commit
    return versions
