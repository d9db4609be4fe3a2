"""How long a run will take on this machine, from a few timed steps."""

import time
from dataclasses import replace
from itertools import pairwise
from statistics import median

from lab.document import Document
from lab.models.baselines.ensemble import Ensemble
from lab.models.baselines.settings import SodnerSettings
from lab.models.catalogue import build_model
from lab.models.model import Model
from lab.models.neural import NeuralModel
from lab.models.settings import NeuralSettings
from lab.runs.execution import untrained_model
from lab.runs.plan import RunPlan

_SAMPLE_PIECES = 12_000
_SAMPLE_CHARACTERS = 8_000
# What a trial may vary at no change in the cost of a piece.
_AT_ONE_PACE = {"questions", "threshold", "tune_thresholds", "training", "trunk", "redraw_questions", "types"}
_AT_ONE_PACE |= {"boundary_smoothing", "rare_weighting", "self_training"}
_paces: dict[tuple[object, ...], tuple[float, float]] = {}


def estimate_seconds(plan: RunPlan) -> float:
    """The pieces that the encoder must read, at a pace measured once for each kind of model and encoder."""
    if not isinstance(model := untrained_model(plan), NeuralModel):
        return 0 if isinstance(model, Ensemble) else _scale_up_a_sample(model, plan)
    settings, training = model.settings, model.settings.training
    key = (
        settings.model_dump_json(exclude=_AT_ONE_PACE),
        plan.trunk is None,
        training.batch_size,
        training.train_embeddings,
        training.frozen_layers,
    )
    if key not in _paces:
        _paces[key] = _measure_paces(plan, model.training_work(plan.labelled("train"))[0])
    per_trained, per_predicted = _paces[key]
    taught = [replace(each, mentions=()) for each in plan.unannotated()] if plan.teacher else []
    settled, pieces = model.training_work(plan.training_documents() + taught)
    predicted = model.prediction_work(plan.labelled("dev")) * len(settled.training.validated_epochs)
    predicted += model.prediction_work(plan.labelled("test")) if plan.settings.score_test else 0
    return (settled.training.epochs or 1) * pieces * per_trained + predicted * per_predicted


def _scale_up_a_sample(model: Model, plan: RunPlan) -> float:
    documents = plan.labelled("train")
    share = min(1, _SAMPLE_CHARACTERS / sum(len(each.text) for each in documents))
    began = time.perf_counter()
    model.fit(_sample(documents, share))
    return (time.perf_counter() - began) / share


def _measure_paces(plan: RunPlan, settled: NeuralSettings) -> tuple[float, float]:
    """Seconds a piece, in training and in prediction."""
    training = settled.training.model_copy(update={"epochs": 1, "negatives": None})
    settings = settled.model_copy(update={"training": training} | ({"trunk": None} if plan.trunk else {}))
    if isinstance(settings, SodnerSettings) and settings.parses:  # they lack a sentence that the sample cuts
        settings = settings.model_copy(update={"parses": None, "graph": "chain"})
    model = build_model(settings, plan.language, plan.questions, plan.settings.device)
    assert isinstance(model, NeuralModel)
    documents = plan.labelled("train")
    sample = _sample(documents, _SAMPLE_PIECES / model.training_work(documents)[1])
    steps: list[float] = []
    model.fit(sample, progress=lambda activity, done: steps.append(time.perf_counter()))
    # The first step also loads the weights, and some others record a CUDA graph or compile a kernel.
    step_seconds = median([after - before for before, after in pairwise(steps)] or [0])
    per_trained = step_seconds * len(steps) / model.training_work(sample)[1]
    return per_trained, _time_prediction(
        model, _sample(documents, _SAMPLE_PIECES / model.prediction_work(documents))
    )


def _time_prediction(model: NeuralModel, documents: list[Document]) -> float:
    pieces = model.prediction_work(documents)
    began = time.perf_counter()
    model.predict(documents)
    return (time.perf_counter() - began) / max(1, pieces)


def _sample(documents: list[Document], share: float) -> list[Document]:
    """The first documents, cut off at this share of all the text."""
    left = max(200, round(share * sum(len(document.text) for document in documents)))
    sample = []
    for document in documents:
        if left <= 0:
            break
        sample.append(replace(document, text=document.text[:left]))
        left -= len(document.text)
    return sample
