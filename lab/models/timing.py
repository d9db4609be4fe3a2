"""How long a model will take on this machine, from a few timed steps."""

import time
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import Any, Protocol

from lab.document import Document
from lab.models.catalogue import build_model
from lab.models.model import Model
from lab.models.neural import NeuralModel
from lab.models.neural_settings import NeuralSettings
from lab.models.task import Task

_SAMPLE_PIECES, _LEAST_PREDICTED_PIECES = 12_000, 3_000
_LEAST_STEPS, _ENOUGH_SECONDS = 4, 2
_SAMPLE_CHARACTERS = 8_000
_CPU_BATCH = 8  # already keeps a CPU busy, so a larger one has the same pace and only takes longer to time
# What a trial may vary at no change in the cost of a piece.
_AT_ONE_PACE = {"questions", "threshold", "tune_thresholds", "training", "trunk", "redraw_questions", "types"}
_AT_ONE_PACE |= {"boundary_smoothing", "rare_weighting", "self_training"}
_PACE_OF_TRAINING = {"batch_size", "train_embeddings", "frozen_layers"}


class Memory(Protocol):
    def get(self, key: Any) -> Any: ...

    def put(self, key: Any, value: Any) -> None: ...


def time_model(model: Model, task: Task, paces: Memory) -> float:
    """The pieces that the encoder must read, at a pace measured once for each kind of model and encoder."""
    if not isinstance(model, NeuralModel):
        return _scale_up_a_sample(model, task) if model.learns else 0
    settings: NeuralSettings = model.settings
    documents = model.labelled_documents(task)
    if settings.self_training:
        documents += [replace(document, mentions=()) for document in task.unannotated()]
    settled, pieces = model.training_work(documents)
    key = (
        settings.model_dump(mode="json", exclude=_AT_ONE_PACE),
        settings.training.model_dump(include=_PACE_OF_TRAINING),
        settings.adapts,
    )
    if not (pace := paces.get(key)):
        paces.put(key, pace := _measure_paces(model, settled, task))
    per_trained, per_predicted = pace
    predicted = model.prediction_work(task.labelled("dev")) * max(1, len(settled.training.validated_epochs))
    predicted += model.prediction_work(task.labelled("test")) if task.score_test else 0
    epochs = 0 if settings.training.epochs == 0 else settled.training.epochs
    return epochs * pieces * per_trained + predicted * per_predicted


def _scale_up_a_sample(model: Model, task: Task) -> float:
    documents = task.labelled("train")
    share = min(1, _SAMPLE_CHARACTERS / sum(len(document.text) for document in documents))
    began = time.perf_counter()
    model.fit(_sample(documents, share))
    return (time.perf_counter() - began) / share


def _measure_paces(like: NeuralModel, settled: NeuralSettings, task: Task) -> tuple[float, float]:
    """Seconds a piece, in training and in prediction."""
    batch_size = settled.training.batch_size or 1
    if like.device.type == "cpu" and not like.frames[0].is_shared:  # a larger batch shares more
        batch_size = min(batch_size, _CPU_BATCH)
    training = settled.training.model_copy(update={"epochs": 1, "negatives": None, "batch_size": batch_size})
    settings = settled.for_any_text().model_copy(update={"training": training, "trunk": None})
    model = build_model(settings, like.language, like.questions, like.device_name)
    assert isinstance(model, NeuralModel)
    documents = task.labelled("train")
    sample = _sample(documents, _SAMPLE_PIECES / model.training_work(documents)[1])
    per_trained = _time_training(model, sample)
    # Prediction is about three times as fast as training, so this many take about a second.
    pieces = min(_SAMPLE_PIECES, max(_LEAST_PREDICTED_PIECES, 3 / (per_trained or 1)))
    predicted = _sample(documents, pieces / model.prediction_work(documents))
    return per_trained, _time_prediction(model, predicted)


class _TimedEnough(Exception):
    pass


def _time_training(model: NeuralModel, documents: list[Document]) -> float:
    """A slow machine stops after a few steps."""
    steps: list[tuple[float, float]] = []  # when each ended, and the share of the epoch that was then done

    def note_step(activity: str, done: float) -> None:
        steps.append((time.perf_counter(), done))
        if len(steps) >= _LEAST_STEPS and steps[-1][0] - steps[0][0] > _ENOUGH_SECONDS:
            raise _TimedEnough

    with suppress(_TimedEnough):
        model.fit(documents, progress=note_step)
    # The first step also loads the weights, and some others record a CUDA graph or compile a kernel.
    step_seconds = median([after - before for (before, _), (after, _) in pairwise(steps)] or [0])
    steps_in_epoch = len(steps) / steps[-1][1] if steps else 0
    return step_seconds * steps_in_epoch / model.training_work(documents)[1]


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
        sentences = tuple((start, min(end, left)) for start, end in document.sentences if start < left)
        sample.append(replace(document, text=document.text[:left], sentences=sentences))
        left -= len(document.text)
    return sample
