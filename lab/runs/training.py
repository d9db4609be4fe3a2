"""Fitting a run's model, scoring it, and writing down what happened."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from platform import python_version
from typing import Any, NamedTuple

from lab import __version__
from lab.corpus.corpus import mentions_in
from lab.corpus.formats import native
from lab.document import Document
from lab.models.model import Model
from lab.models.settings import TEACHER
from lab.neural.checkpoint import Checkpoint
from lab.neural.revisions import split_revision
from lab.progress import Progress, silent
from lab.runs.corpus import start_leaks
from lab.runs.folder import RunFolder
from lab.runs.plan import RunPlan
from lab.runs.record import Epoch, RunRecord
from lab.scoring import Ranking, Scores, rank_candidates, score

_PACKAGES = "torch", "transformers", "tokenizers", "numpy"
_LANGUAGE_PACKAGES = {"ru": ("razdel", "pymorphy3"), "th": ("pythainlp",)}
_version = cache(version)  # each look-up searches every installed package


class _Scored(NamedTuple):
    gold: list[Document]
    predicted: list[Document]
    ranking: Ranking
    scores: Scores

    @classmethod
    def of(
        cls, plan: RunPlan, split: str, predicted: list[Document], candidates: list[Document]
    ) -> "_Scored":
        gold = plan.labelled(split)
        ranking = rank_candidates(gold, candidates)
        return cls(gold, predicted, ranking, score(gold, predicted, plan.corpus.few_shot_types, ranking))

    def write(self, folder: RunFolder, split: str) -> None:
        native.write(self.gold, folder.gold_file(split))
        native.write(self.predicted, folder.predictions_file(split))
        self.ranking.save(folder.ranking_file(split))


def train_model(
    model: Model,
    plan: RunPlan,
    folder: RunFolder,
    new: RunFolder,
    needed: Mapping[str, RunFolder],
    progress: Progress,
    on_epoch: Callable[[Epoch], None] | None,
) -> RunRecord:
    """Go on from the checkpoint in `folder`, if there is one, and write dev's files in `new`."""
    trunk = next((needed[role] for role, need in plan.needed.items() if need.is_base), None)
    checkpoint = _checkpoint(folder, trunk)
    history: list[dict[str, Any]] = checkpoint.notes.setdefault("history", [])
    outcomes: dict[int, tuple[_Scored, dict[str, float]]] = {}

    def score_dev(report: Progress) -> tuple[_Scored, dict[str, float]]:
        predicted, candidates, thresholds = model.predict_dev(plan.task, report)
        return _Scored.of(plan, "dev", predicted, candidates), thresholds

    def validate(number: int, loss: float, report: Progress) -> float:
        outcomes[number] = score_dev(report)
        scores = outcomes[number][0].scores.summary()
        seconds = checkpoint.seconds - sum(epoch["seconds"] for epoch in history)
        epoch = Epoch(epoch=number, loss=loss, seconds=seconds, dev=scores, is_last=number == model.epochs)
        history.append(epoch.model_dump())
        if on_epoch:
            on_epoch(epoch)
        return scores.get(plan.settings.objective, 0)  # a user's metric may be undefined

    documents = model.prepare(plan.task, needed, folder)
    for earlier in history:  # a resumed run's listener gets the whole curve too
        if on_epoch:
            on_epoch(Epoch(**earlier))
    best_epoch = model.fit(documents, validate, plan.settings.seed, progress, checkpoint)
    # The best epoch may have been scored before an interruption.
    dev, model.thresholds = outcomes.get(best_epoch) or score_dev(silent)
    dev.write(new, "dev")
    return RunRecord(
        **_planned_facts(plan),
        **_model_facts(plan, model),
        trunk_weights=checkpoint.notes["trunk_weights"],
        trunk_score=trunk.record.dev.macro_f1 if trunk else None,
        best_epoch=best_epoch,
        seconds=checkpoint.seconds,
        history=[Epoch(**epoch) for epoch in history],
        dev=dev.scores,
    )


def score_test(model: Model, plan: RunPlan, folder: RunFolder, record: RunRecord, progress: Progress) -> None:
    candidates = model.candidates(plan.labelled("test"), progress)
    test = _Scored.of(plan, "test", model.confident(candidates), candidates)
    test.write(folder, "test")
    record.test = test.scores
    record.out_of_reach["test"] = model.out_of_reach(test.gold)
    record.settings["score_test"] = True


def _checkpoint(folder: RunFolder, trunk: RunFolder | None) -> Checkpoint:
    """A training that began from other weights of the trunk starts again."""
    checkpoint, origin = Checkpoint(folder.checkpoint_file), trunk.weights_digest if trunk else None
    if checkpoint.notes.get("trunk_weights", origin) != origin:
        checkpoint.delete()
        checkpoint = Checkpoint(folder.checkpoint_file)
    checkpoint.notes["trunk_weights"] = origin
    return checkpoint


def _planned_facts(plan: RunPlan) -> dict[str, Any]:
    needed = {role: need.plan.id for role, need in plan.needed.items()}
    splits = plan.corpus.split_record
    return {
        "id": plan.id,
        "identity": plan.recorded_identity,
        "questions": plan.questions,
        "data": plan.corpus.digests,
        "splits": splits | {"leaks": splits["leaks"] + start_leaks(plan)},
        "credit": plan.corpus.credit,
        "few_shot_types": list(plan.corpus.few_shot_types),
        "needed": needed,
        "trunk": plan.trunk and plan.trunk.id,
        "teacher": needed.get(TEACHER),
        "train_mentions": Counter(mention.type for mention in mentions_in(plan.labelled("train"))),
    }


def _model_facts(plan: RunPlan, model: Model) -> dict[str, Any]:
    settled, revision = model.settings, None
    if encoder := plan.settings.model.hub_encoder:  # the settings keep the name as the run gave it
        revision = split_revision(settled.hub_encoder)[1]
        settled = settled.model_copy(update={"encoder": encoder})
    settings = plan.settings.model_copy(update={"model": settled, "score_test": False})
    return {
        **model.facts,
        "settings": settings.model_dump(mode="json"),
        "encoder_revision": revision,
        "thresholds": model.thresholds,
        "versions": _versions(plan, model) | ({encoder: revision} if encoder else {}),
        "hardware": model.hardware,
        "out_of_reach": {split: model.out_of_reach(plan.labelled(split)) for split in ("train", "dev")},
    }


def _versions(plan: RunPlan, model: Model) -> dict[str, Any]:
    versions = {"python": python_version(), "mrc-lab": __version__}
    for package in (
        *_PACKAGES,
        *_LANGUAGE_PACKAGES.get(plan.language, ("simplemma", "bm25s")),
        *model.packages,
    ):
        with suppress(PackageNotFoundError):  # not every setting needs it
            versions[package] = _version(package)
    return versions
