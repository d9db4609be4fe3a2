"""The timed sides. Each gives the seconds that all the workload's sentences would take, from a sample."""

import copy
import random
import resource
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter
from transformers import AutoModel

from benchmarks.baseline import BATCH_SIZE, Baseline, train_step
from benchmarks.workload import Workload, spread
from lab.document import Document
from lab.language.parses import russian_arcs
from lab.models.catalogue import build_model
from lab.models.kinds import ModelSettings
from lab.models.neural import NeuralModel
from lab.neural.device import autocast, pick_precision
from lab.neural.settings import Precision
from lab.neural.windows import cut_texts

Result = dict[str, float]
_BFLOAT16_SPEEDUP = 3  # about; samples grow by it, so that a side is timed for as long on any CPU


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()  # the current device, which `use_device` has set
    return time.perf_counter() - began


def use_device(name: str) -> None:
    if (index := torch.device(name).index) is not None:
        torch.cuda.set_device(index)


def peak_gigabytes(device: str) -> float:
    if device.startswith("cuda"):
        return torch.cuda.max_memory_allocated(device) / 2**30
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def baseline(workload: Workload, training: bool) -> Result:
    """An epoch's shuffled batches are drawn in full, and some are timed at even quantiles of their length."""
    use_device(workload.device)
    model = Baseline(workload.encoder).to(workload.device).train(training)
    pairs = [(sentence, *asked) for sentence in workload.sentences for asked in workload.questions.items()]
    random.Random(0).shuffle(pairs)
    texts = [*(sentence.text for sentence in workload.sentences), *workload.questions.values()]
    pieces = dict(zip(texts, map(len, model.tokenizer(texts)["input_ids"]), strict=True))
    batches = [pairs[at : at + BATCH_SIZE] for at in range(0, len(pairs), BATCH_SIZE)]
    batches.sort(key=lambda batch: max(pieces[text.text] + pieces[question] for text, _, question in batch))
    optimiser = torch.optim.AdamW(model.parameters(), 2e-5)

    def step(batch: Sequence[Any]) -> object:
        return train_step(model, optimiser, batch) if training else model.predict(batch)

    if not training:  # like a trained model, it then has few spans to decode
        torch.nn.init.constant_(model.start.bias, -4)
    step(batches[0][:2])
    seconds = [timed(lambda batch=batch: step(batch)) for batch in spread(batches, 4 * workload.scale)]
    return {"seconds": float(np.mean(seconds)) * len(batches), "gigabytes": peak_gigabytes(workload.device)}


def build(workload: Workload, settings: dict[str, Any], questions: dict[str, str] | None = None) -> Any:
    values = TypeAdapter(ModelSettings).validate_python(settings | {"encoder": workload.encoder})
    return build_model(values, "ru", questions or workload.questions, workload.device)


def sample_scale(workload: Workload, precision: Precision) -> float:
    is_quick = workload.device == "cpu" and pick_precision(precision, torch.device("cpu")) == "bfloat16"
    return workload.scale * (_BFLOAT16_SPEEDUP if is_quick else 1)


def with_settings(model: Any, **changes: Any) -> Any:
    """A model with the same weights."""
    other = copy.copy(model)
    other.settings = model.settings.model_copy(update=changes)
    return other


def neural(
    workload: Workload, settings: dict[str, Any], train_on: int, predict_on: int, types: int = 0
) -> Result:
    """`fit` and `predict` from raw text on so many sentences, and the bare encoder on as many pieces."""
    use_device(workload.device)
    questions = dict(workload.questions)
    for number, question in enumerate(list(questions.values()) * 9 if types else ()):
        if len(questions) < types:
            questions[f"extra {number}"] = f"{number} {question}"
    training = settings.get("training", {}) | {"epochs": 1}
    model = build(workload, settings | {"training": training}, questions)
    everything, scale = workload.sentences, sample_scale(workload, model.settings.precision)
    # The sample must cost the memory of all the embedding rows that the whole corpus would train.
    pieces = [*model._framing_pieces(), *(window.pieces for window in model.windows_of(everything))]
    model._framing_pieces = lambda: pieces
    model.fit(everything[:1])

    sample = spread(everything, train_on * scale)
    trained, predicted = model.training_work(everything)[1], model.prediction_work(everything)
    result = {"train": _time_fit(model, sample) * trained / model.training_work(sample)[1]}
    result["gigabytes"] = peak_gigabytes(workload.device)

    sample = spread(everything, predict_on * scale)
    threshold = _threshold_like_a_trained_models(model, spread(sample, 3))
    result["predict"] = _time_predict(model, model.settings.precision, sample, threshold, predicted)
    if settings["kind"] == "one_pass" and not types:
        result["int8_predict"] = _time_predict(model, "int8", sample, threshold, predicted)
    if workload.is_brief:
        return result
    length = round(predicted / len(model.windows_of(everything)) / len(model.frames))
    train_pace, predict_pace = _bare_paces(workload, model, length)
    return result | {"train_floor": train_pace * trained, "predict_floor": predict_pace * predicted}


def without_encoder(workload: Workload, kind: str, count: int) -> Result:
    """The whole of `fit`, and `predict`."""
    model = build_model(TypeAdapter(ModelSettings).validate_python({"kind": kind}), "ru", workload.questions)
    model.fit(workload.sentences[:1])
    train, predict = spread(workload.sentences, count), spread(workload.sentences, count + 1)
    times = len(workload.sentences) / len(train)
    return {
        "train": timed(lambda: model.fit(train)) * times,
        "predict": timed(lambda: model.predict(predict)) * times,
    }


def forget_texts() -> None:
    cut_texts.cache_clear()
    russian_arcs.cache_clear()


def _time_fit(model: NeuralModel, sample: list[Document]) -> float:
    """Loading the weights happens once a run, so it is left out, as it is for the baseline."""
    build_network, loading = model.build_network, []
    model.build_network = lambda *how: loading.append(timed(lambda: build_network(*how)))
    del model.encoder
    forget_texts()
    return timed(lambda: model.fit(sample)) - loading[0]


def _time_predict(
    model: NeuralModel, precision: str, sample: list[Document], threshold: float, pieces: int
) -> float:
    model = with_settings(model, precision=precision)
    model.predict([])  # quantises the weights, which is part of loading
    forget_texts()
    once = timed(lambda: model.predict([]))  # reading the questions doesn't grow with the text
    seconds = timed(lambda: model.predict(sample, threshold)) - once
    return once + seconds * pieces / model.prediction_work(sample)


def _threshold_like_a_trained_models(model: NeuralModel, sample: list[Document]) -> float:
    """One that gives as many mentions as the gold has, so that decoding has its real work to do."""
    found = sorted(
        mention.confidence for document in model.predict(sample, 1e-6) for mention in document.mentions
    )
    gold = sum(len(document.mentions or ()) for document in sample)
    return found[-min(len(found), max(1, gold))] if found else 0.5


def _bare_paces(workload: Workload, model: NeuralModel, length: int) -> tuple[float, float]:
    """Seconds a piece for the library's encoder: no padding, dropout or head, and its faster attention."""
    bare = AutoModel.from_pretrained(workload.encoder, add_pooling_layer=False).to(workload.device).eval()
    training = model.settings.training
    bare.get_input_embeddings().requires_grad_(training.train_embeddings)
    optimiser = torch.optim.AdamW(
        [weight for weight in bare.parameters() if weight.requires_grad], fused=True
    )
    pieces = torch.randint(5, 50, (training.batch_size or 16, length), device=workload.device)
    more_pieces = pieces.repeat(2 if workload.device == "cpu" else 32, 1)

    def learn() -> None:
        with autocast(model.settings.precision, model.device):
            loss = bare(pieces).last_hidden_state.square().mean()
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    paces = []
    for attention in "eager", "sdpa":
        bare.set_attn_implementation(attention)
        train = min(timed(learn) for _ in range(2)) / pieces.numel()
        with torch.no_grad(), autocast(model.settings.precision, model.device):
            paces.append(
                (train, min(timed(lambda: bare(more_pieces)) for _ in range(2)) / more_pieces.numel())
            )
    train, predict = np.min(paces, axis=0)
    return float(train), float(predict)
