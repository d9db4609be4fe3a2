"""The lab's readers against the authors' implementation, GLiNER and the bare encoder, side by side."""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))  # so that it runs as a script

from benchmarks import accuracy, reading_less, sides  # noqa: E402
from benchmarks.workload import Workload, build_random_encoder, read_sentences, spread  # noqa: E402
from lab.errors import LabError  # noqa: E402
from lab.neural.device import pick_device, pick_precision  # noqa: E402

_EVERY_PAIR = {"kind": "joint", "unanswerable": "all", "training": {"rare_repeats": 1}}
_SAME_ARITHMETIC = _EVERY_PAIR | {
    "precision": "float32",
    "max_span_words": 192,
    "training": {"rare_repeats": 1, "train_embeddings": True, "batch_size": 16},
}
_ONE_PASS_TEXTS = 400
# The settings, and how many sentences are trained on and predicted.
_READERS: dict[str, tuple[Any, ...]] = {
    "joint_auto_precision": (_EVERY_PAIR, 3, 7),
    "joint": (_SAME_ARITHMETIC, 4, 8),
    "joint_sampled": ({"kind": "joint"}, 16, 1),
    "one_pass": ({"kind": "one_pass"}, 128, _ONE_PASS_TEXTS),
}
_NEURAL_BASELINES = (
    "tagger",
    "span",
    "prototypes",
    "layered",
    "second_best",
    "pyramid",
    "locate_label",
    "sodner",
)
_PARTS = "readers", "screen", "trial", "accuracy"
_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_GLINER = ROOT / ".venv-gliner"


def alone(name: str, side: Callable[..., sides.Result], *arguments: Any) -> sides.Result:
    """In a process of its own, so that its peak memory is its own."""
    print(f"Measuring {name}", file=sys.stderr)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(side, *arguments).result()


def time_gliner(workload: Workload) -> list[dict[str, Any]]:
    python = _GLINER / "bin" / "python"
    if not (_GLINER / ".installed").exists():
        print(f"Installing GLiNER in {_GLINER}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", _GLINER], check=True)
        requirements = ROOT / "benchmarks" / "gliner-requirements.txt"
        subprocess.run([python, "-m", "pip", "install", "-qr", requirements], check=True, stdout=sys.stderr)
        (_GLINER / ".installed").touch()
    print("Timing GLiNER", file=sys.stderr)
    count = _ONE_PASS_TEXTS * sides.sample_scale(workload, "auto")
    texts = [sentence.text for sentence in spread(workload.sentences, count)]
    job = {
        "texts": texts,
        "labels": list(workload.questions),
        "encoder": workload.encoder,
        "device": workload.device,
        "precisions": sorted({"float32", pick_precision("auto", pick_device(workload.device))}),
    }
    # The lab's bound on the kernel cache, and its threads that sleep, are no part of GLiNER's set-up.
    ours = "CACHE_CAPACITY", "OMP_WAIT_POLICY"
    environment = {key: value for key, value in os.environ.items() if not key.endswith(ours)}
    command = [python, ROOT / "benchmarks" / "gliner_peer.py"]
    results = json.loads(subprocess.check_output(command, input=json.dumps(job), text=True, env=environment))
    times = len(workload.sentences) / len(texts)
    return [timing | {"seconds": timing["seconds"] * times} for timing in results]


def measure(workload: Workload, with_gliner: bool) -> dict[str, Any]:
    train = alone("the baseline's training", sides.baseline, workload, True)
    predict = alone("the baseline's prediction", sides.baseline, workload, False)
    names = [name for name in _READERS if not (workload.is_brief and name == "joint_auto_precision")]
    ours = {name: alone(name, sides.neural, workload, *_READERS[name]) for name in names}
    every_pair = [name for name in names if name != "joint_sampled"]
    gliner = time_gliner(workload) if with_gliner else []
    ratios = {"joint_sampled_train": train["seconds"] / ours["joint_sampled"]["train"]}
    for name in every_pair:
        ratios[f"{name}_train"] = train["seconds"] / ours[name]["train"]
        ratios[f"{name}_train_memory"] = train["gigabytes"] / ours[name]["gigabytes"]
        ratios[f"{name}_predict"] = predict["seconds"] / ours[name]["predict"]
    if gliner:
        fastest = min(variant["seconds"] for variant in gliner)
        ratios["one_pass_predict_vs_gliner"] = fastest / ours["one_pass"]["int8_predict"]
        ratios["one_pass_auto_precision_predict_vs_gliner"] = fastest / ours["one_pass"]["predict"]
    whole_corpus = {"baseline_train": train, "baseline_predict": predict, **ours, "gliner": gliner}
    if workload.is_brief:
        return {"ratios": ratios, "whole_corpus": whole_corpus}
    more_types = alone("104 types", sides.neural, workload, *_READERS["one_pass"], 104)
    paths = [(name, work) for name in every_pair for work in ("train", "predict")]
    return {
        "ratios": ratios,
        "times_the_floor": {
            f"{name}_{work}": ours[name][work] / ours[name][f"{work}_floor"]
            for name, work in [*paths, ("joint_sampled", "train")]
        },
        "104_types_against_29": {
            work: more_types[work] / ours["one_pass"][work] for work in ("train", "predict")
        },
        "whole_corpus": whole_corpus | {"one_pass_104_types": more_types},
    }


def measure_screen(workload: Workload, corpus: Path, trained: Path | None) -> dict[str, Any]:
    seconds = alone("the screen", reading_less.screened, workload, corpus, trained)
    return {
        "ratios": {"joint_screened_predict": seconds["every_pair"] / seconds["screened"]},
        "whole_corpus": {"joint_on_dev": seconds | {"is_trained": trained is not None}},
    }


def measure_trial(workload: Workload, corpus: Path, trunk: Path | None) -> dict[str, Any]:
    if not reading_less.has_released():
        print(f"No trial is timed: it needs commit {reading_less.RELEASED_COMMIT} in git.", file=sys.stderr)
        return {}
    seconds = reading_less.trials(workload, corpus, trunk)
    released, current, one_way = (sum(seconds[side].values()) for side in ("released", "current", "one_way"))
    return {
        "ratios": {"few_shot_trial": released / current, "few_shot_trial_one_way": released / one_way},
        "whole_corpus": {"few_shot_trial": seconds},
    }


def measure_accuracy(workload: Workload, options: argparse.Namespace) -> dict[str, Any]:
    """Of whichever trained models were named."""
    checks = {
        "joint_screened": (accuracy.lost_to_screen, options.joint),
        "one_pass_int8": (accuracy.lost_to_int8, options.one_pass),
        "few_shot_trial": (accuracy.wordings_ranked, options.trunk),
    }
    figures = {
        f"{name}_{key}": figure
        for name, (check, model) in checks.items()
        if model
        for key, figure in alone(f"{name}'s accuracy", check, workload, options.corpus, model).items()
    }
    return {"accuracy": figures} if figures else {}


def measure_baselines(workload: Workload) -> dict[str, Any]:
    """Those with no encoder are set against the tagger's floor, and `fit` against one epoch."""
    ours = {kind: alone(kind, sides.neural, workload, {"kind": kind}, 100, 300) for kind in _NEURAL_BASELINES}
    for kind in "gazetteer", "crf":
        ours[kind] = ours["tagger"] | alone(kind, sides.without_encoder, workload, kind, 400)
    floors = {
        f"{kind}_{work}": its[work] / its[f"{work}_floor"]
        for kind, its in ours.items()
        for work in ("train", "predict")
    }
    return {"times_the_floor": floors, "whole_corpus": ours}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    shared = os.environ.get("LAB_SHARED")
    parser.add_argument("--corpus", type=Path, default=Path(shared or ROOT, "data", "runne"))
    parser.add_argument(
        "--encoder", default="google-bert/bert-base-multilingual-cased", help="RuBERT's shape"
    )
    parser.add_argument("--random-weights", action="store_true", help="build the encoder, with no download")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--scale", type=float, help="of every sample: 1 on a CPU and 16 on a GPU by default")
    parser.add_argument("--no-gliner", action="store_true", help="leave out the side that needs an install")
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS, help="what to measure")
    parser.add_argument("--brief", action="store_true", help="leave out the floors and two lesser sides")
    parser.add_argument("--joint", type=Path, help="a trained joint model, for the screen")
    parser.add_argument("--one-pass", type=Path, help="a trained one_pass model, for int8's accuracy")
    parser.add_argument("--trunk", type=Path, help="a MiniLM trunk's model folder, for the trial")
    parser.add_argument("--baselines", action="store_true", help="time the baselines in place of the readers")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    try:
        sentences, questions = read_sentences(options.corpus)
    except LabError as error:
        sys.exit(f"{error}\nGet RuNNE with `lab data get runne`, or name its folder with --corpus.")
    with tempfile.TemporaryDirectory() as scratch:
        encoder = (
            build_random_encoder(sentences, Path(scratch)) if options.random_weights else options.encoder
        )
        scale = options.scale or (1 if options.device == "cpu" else 16)
        workload = Workload(sentences, questions, encoder, options.device, scale, options.brief)
        small = workload if options.random_weights else replace(workload, encoder=_MINILM)
        parts = {
            "readers": lambda: measure(workload, not options.no_gliner),
            "screen": lambda: measure_screen(small, options.corpus, options.joint),
            "trial": lambda: measure_trial(small, options.corpus, options.trunk),
            "baselines": lambda: measure_baselines(replace(workload, is_brief=False)),
            "accuracy": lambda: measure_accuracy(small, options),
        }
        results: dict[str, dict[str, Any]] = defaultdict(dict)
        for part in ["baselines"] if options.baselines else options.parts:
            for group, figures in parts[part]().items():
                results[group] |= figures
    if options.json:
        print(json.dumps(results, indent=2))
        return
    for group in (name for name in results if name != "whole_corpus"):
        print(group, *(f"  {name:44}{value:9.2f}" for name, value in results[group].items()), sep="\n")


if __name__ == "__main__":
    main()
