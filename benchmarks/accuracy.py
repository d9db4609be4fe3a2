"""What reading less costs: trained models on dev, with the screen or int8 and without."""

from collections.abc import Sequence
from pathlib import Path

from scipy.stats import kendalltau

import lab
from benchmarks.reading_less import episode, fit_screen
from benchmarks.sides import Result, build, use_device, with_settings
from benchmarks.workload import Workload, sentences_by_length, spread
from lab.document import Document, annotated, with_types
from lab.models.manifest import Manifest
from lab.models.model import Model
from lab.questions import build_questions
from lab.questions.settings import QuestionSettings
from lab.scoring.ranking import rank_candidates

_WORDINGS = {
    "keyword": QuestionSettings(template="keyword"),
    "definition": QuestionSettings(template="definition"),
    "components_2": QuestionSettings(template="components", n=2),
    "examples_2": QuestionSettings(template="examples", n=2),
    "examples_10": QuestionSettings(template="examples", n=10),
}
_QUICK_TRIAL = {"trunk": True, "screen": 0.6, "precision": "int8"}  # as in studies/runne-type-folds.yaml


def lost_to_screen(workload: Workload, corpus: Path, trained: Path) -> Result:
    model = fit_screen(_load(workload, trained), workload.sentences)
    return _f1_lost(corpus, with_settings(model, screen=0), model)


def lost_to_int8(workload: Workload, corpus: Path, trained: Path) -> Result:
    model = _load(workload, trained)
    return _f1_lost(corpus, with_settings(model, precision="float32"), with_settings(model, precision="int8"))


def wordings_ranked(workload: Workload, corpus_path: Path, trunk: Path) -> Result:
    """Each wording adapts the trunk to the types that it lacks, and is scored exactly and the quick way.

    A scale below 1 takes that share of dev's sentences.
    """
    use_device(workload.device)
    known = Manifest.read(trunk)
    types = [name for name in workload.questions if name not in known.questions]
    corpus = episode(corpus_path, types)
    train, sentences = annotated(corpus.split("train")), sentences_by_length(corpus.split("dev"))
    dev = with_types(spread(sentences, len(sentences) * workload.scale), types)
    settings = known.settings.model_dump(include={"kind", *known.settings.network_keys}) | _QUICK_TRIAL
    settings["training"] = known.settings.training.model_dump(include={"dropout", "frozen_layers"})
    settings["training"]["epochs"] = 1
    exact, quick = {}, {}
    for name, wording in _WORDINGS.items():
        model = build(workload, settings, build_questions(corpus, wording, types))
        model.start = trunk
        model.fit(with_types(train, types))
        exact[name] = _macro_ap(with_settings(model, screen=0, precision="float32"), dev)
        quick[name] = _macro_ap(model, dev)
    return {
        **{f"{name}_ap": score for name, score in exact.items()},
        **{f"{name}_ap_lost": exact[name] - quick[name] for name in exact},
        "kendall_tau": float(kendalltau(list(exact.values()), list(quick.values())).statistic),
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
