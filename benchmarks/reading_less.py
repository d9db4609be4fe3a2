"""What the screen, int8 and one-way attention save: against every pair, and the released version's trial."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lab
from benchmarks.sides import Result, build, forget_texts, timed, use_device, with_settings
from benchmarks.workload import Workload, sentences_by_length, spread
from lab.corpus import Corpus
from lab.corpus.settings import DataSettings
from lab.document import Document, annotated, with_types
from lab.questions import build_questions
from lab.questions.settings import QuestionSettings

ROOT = Path(__file__).resolve().parents[1]
RELEASED_COMMIT = "0b9f482"
SCREEN = 0.45
FEW_SHOT_TYPES = (
    *("AGE", "AWARD", "CRIME", "DISEASE", "FACILITY", "LAW"),
    *("NATIONALITY", "PENALTY", "STATE_OR_PROVINCE", "WORK_OF_ART"),
)
_FITTED_SENTENCES, _SCREENED_SENTENCES, _UNSCREENED_SENTENCES, _TRIAL_SENTENCES = 1500, 160, 40, 120
_TRIAL_EPOCHS, _TRIAL_EPOCHS_TIMED = 2, 1


def episode(corpus: Path, types: Sequence[str]) -> Corpus:
    data = DataSettings(path=corpus, language="ru", shots=10, few_shot_types=tuple(types))
    return lab.load_corpus(data, seed=1)


def fit_screen(model: Any, sentences: Sequence[Document]) -> Any:
    """The model with the screen that it would have had, if it was trained with none."""
    if model.settings.screen:
        return model
    model = with_settings(model, screen=SCREEN)
    model.finish_training(*model.training_set(sentences))
    return model


def screened(workload: Workload, corpus: Path, trained: Path | None) -> Result:
    """Seconds for all of dev with the screen and without. With no trained model, an untrained one does."""
    use_device(workload.device)
    if trained:
        model = fit_screen(lab.load_model(trained, workload.device), workload.sentences)
    else:
        model = build(workload, {"kind": "joint", "screen": 0, "training": {"epochs": 0}})
        model.fit([])
        model = fit_screen(model, spread(workload.sentences, _FITTED_SENTENCES * workload.scale))
    dev = sentences_by_length(lab.load_corpus(corpus).split("dev"))

    def seconds(model: Any, count: int) -> float:
        sample = spread(dev, count * workload.scale)
        share = model.prediction_work(sample) / model.prediction_work(dev)
        model.predict(sample[:1])
        forget_texts()
        return timed(lambda: model.predict(sample)) / share

    return {
        "screened": seconds(model, _SCREENED_SENTENCES),
        "every_pair": seconds(with_settings(model, screen=0), _UNSCREENED_SENTENCES),
    }


def trials(workload: Workload, corpus_path: Path, trunk: Path | None) -> dict[str, Result]:
    """Ten shots of ten types, asked with ten examples. Both versions train by the released recipe."""
    corpus = episode(corpus_path, FEW_SHOT_TYPES)
    dev = sentences_by_length(corpus.split("dev"))
    sample = spread(dev, _TRIAL_SENTENCES * workload.scale)
    training = {"epochs": _TRIAL_EPOCHS_TIMED, "batch_size": 16, "negatives": 3}
    settings = {"kind": "joint", "encoder": workload.encoder, "training": training}
    job = {
        "questions": build_questions(corpus, QuestionSettings(template="examples", n=10), FEW_SHOT_TYPES),
        "train": _as_rows(corpus.split("train")),
        "dev": _as_rows(sample),
        "trunk": trunk and str(trunk.resolve()),
        "device": workload.device,
    }
    quick = settings | {"screen": SCREEN, "precision": "int8"}
    with tempfile.TemporaryDirectory() as released:
        _check_out_released(Path(released))
        parts = {
            "released": _time_trial(Path(released), job | {"settings": settings}),
            "current": _time_trial(ROOT, job | {"settings": quick}),
            "one_way": _time_trial(ROOT, job | {"settings": quick | {"one_way_attention": True}}),
        }
    epochs, texts = _TRIAL_EPOCHS / _TRIAL_EPOCHS_TIMED, len(dev) / len(sample)
    return {
        name: {"train": seconds["train"] * epochs, "predict": seconds["predict"] * texts}
        for name, seconds in parts.items()
    }


def _as_rows(documents: Sequence[Document]) -> list[Any]:
    return [
        (document.text, [(mention.start, mention.end, mention.type) for mention in document.mentions or ()])
        for document in with_types(annotated(documents), FEW_SHOT_TYPES)
    ]


def has_released() -> bool:
    """A download of the source, or a shallow clone, lacks it."""
    command = ["git", "-C", str(ROOT), "cat-file", "-e", RELEASED_COMMIT]
    return bool(shutil.which("git")) and subprocess.run(command, capture_output=True).returncode == 0


def _check_out_released(folder: Path) -> None:
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASED_COMMIT, "lab"])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter=lambda member, _: member if member.isfile() else None)


def _time_trial(code: Path, job: dict[str, Any]) -> Result:
    print(f"Timing a trial with the code in {code}", file=sys.stderr)
    command = [sys.executable, ROOT / "benchmarks" / "trial.py"]
    environment = os.environ | {"PYTHONPATH": str(code)}
    return json.loads(subprocess.check_output(command, input=json.dumps(job), text=True, env=environment))
