"""What reading less costs: trained models on all of dev, with the screen or int8 and without."""

from collections.abc import Sequence
from pathlib import Path

from scipy.stats import kendalltau

import lab
from benchmarks.reading_less import FEW_SHOT_TYPES, SCREEN, episode, fit_screen
from benchmarks.sides import Result, build, use_device, with_settings
from benchmarks.workload import Workload
from lab.document import Document, annotated, with_types
from lab.models.model import Model
from lab.questions import build_questions
from lab.questions.settings import QuestionSettings
from lab.scoring.ranking import rank_candidates

_WORDINGS = (
    QuestionSettings(template="keyword"),
    QuestionSettings(template="definition"),
    QuestionSettings(template="components", n=2),
    QuestionSettings(template="examples", n=2),
    QuestionSettings(template="examples", n=10),
)


def lost_to_screen(workload: Workload, corpus: Path, trained: Path) -> Result:
    model = fit_screen(_load(workload, trained), workload.sentences)
    return _f1_lost(corpus, with_settings(model, screen=0), model)


def lost_to_int8(workload: Workload, corpus: Path, trained: Path) -> Result:
    model = _load(workload, trained)
    return _f1_lost(corpus, with_settings(model, precision="float32"), with_settings(model, precision="int8"))


def wordings_ranked(workload: Workload, corpus_path: Path, trunk: Path) -> Result:
    """Each wording adapts the trunk once, and is scored by macro average precision both ways."""
    use_device(workload.device)
    corpus = episode(corpus_path)
    train, dev = (with_types(annotated(corpus.split(split)), FEW_SHOT_TYPES) for split in ("train", "dev"))
    plain, screened = [], []
    for wording in _WORDINGS:
        settings = {"kind": "joint", "screen": SCREEN, "trunk": True}
        model = build(workload, settings, build_questions(corpus, wording, FEW_SHOT_TYPES))
        model.start = trunk
        model.fit(train)
        plain.append(_macro_ap(with_settings(model, screen=0), dev))
        screened.append(_macro_ap(model, dev))
    lost = [before - after for before, after in zip(plain, screened, strict=True)]
    return {
        "least_ap_lost": min(lost),
        "most_ap_lost": max(lost),
        "kendall_tau": float(kendalltau(plain, screened).statistic),
    }


def _load(workload: Workload, folder: Path) -> Model:
    use_device(workload.device)
    return lab.load_model(folder, workload.device)


def _f1_lost(corpus: Path, exact: Model, quick: Model) -> Result:
    dev = with_types(annotated(lab.load_corpus(corpus).split("dev")), exact.types)
    before, after = (lab.score(dev, model.predict(dev)) for model in (exact, quick))
    return {
        "micro_f1_lost": before.micro_f1 - after.micro_f1,
        "macro_f1_lost": before.macro_f1 - after.macro_f1,
    }


def _macro_ap(model: Model, dev: Sequence[Document]) -> float:
    candidates = model.candidates(dev)
    return lab.score(dev, model.confident(candidates), ranking=rank_candidates(dev, candidates)).macro_ap
