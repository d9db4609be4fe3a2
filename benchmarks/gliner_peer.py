"""Times GLiNER at its best, in an environment of its own. JSON comes in and goes out."""

import json
import sys
import time
from contextlib import redirect_stdout
from typing import Any

import torch
import transformers
from gliner import GLiNER, GLiNERConfig

# No span passes, which spares GLiNER's untrained head all decoding.
OPTIONS = {"flat_ner": False, "multi_label": True, "threshold": 1.0}
_UNI_ENCODER_STRIDE = 5  # it is about so many times slower, so fewer texts time it for as long


def best_of_kind(kind: str, job: dict[str, Any]) -> dict[str, Any]:
    """Tune one option at a time on a few texts, and give the seconds for them all."""
    is_bi, labels = kind == "bi-encoder", job["labels"]
    config = GLiNERConfig(model_name=job["encoder"], labels_encoder=job["encoder"] if is_bi else None)
    model = GLiNER.from_config(config).to(job["device"]).eval()
    embeddings = model.encode_labels(labels) if is_bi else None
    # GLiNER's packing fails on BERT. Sorting by pieces, off its clock, leaves as little padding.
    texts = sorted(
        job["texts"], key=lambda text: len(model.data_processor.transformer_tokenizer.encode(text))
    )

    def seconds(setup: dict[str, Any], part: list[str]) -> float:
        dtype, options = getattr(torch, setup["precision"]), OPTIONS | {"batch_size": setup["batch_size"]}
        model.to(dtype)
        began = time.perf_counter()
        if embeddings is None:
            model.inference(part, labels, **options)
        else:
            model.batch_predict_with_embeds(part, embeddings.to(dtype), labels, **options)
        return time.perf_counter() - began

    setup = {"kind": kind, "precision": "float32", "batch_size": 16}
    seconds(setup, texts[:2])
    middle = len(texts) // 2
    sizes = (8, 16, 32) if job["device"] == "cpu" else (32, 128, 512)
    for key, choices, count in (
        ("precision", job["precisions"], sizes[0]),
        ("batch_size", sizes, sizes[-1]),
    ):
        part = texts[max(0, middle - count) : middle + count]
        setup = min((setup | {key: choice} for choice in choices), key=lambda tried: seconds(tried, part))
    sample = texts if is_bi else texts[_UNI_ENCODER_STRIDE // 2 :: _UNI_ENCODER_STRIDE] or texts
    return setup | {"seconds": seconds(setup, sample) * len(texts) / len(sample)}


if __name__ == "__main__":
    job = json.load(sys.stdin)
    transformers.logging.set_verbosity_error()
    with redirect_stdout(sys.stderr):
        results = [best_of_kind(kind, job) for kind in ("bi-encoder", "uni-encoder")]
    print(json.dumps(results))
