"""Checks of a corpus that need a model: the best score within its reach, and where it disputes the labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lab.corpus import Corpus
from lab.corpus.corpus import mentions_in
from lab.corpus.quality.findings import Finding, finding, labelled_documents, show
from lab.document import Document, Mention, annotated
from lab.progress import Progress, silent
from lab.runs import load_model, read_run_settings
from lab.runs.plan import plan_run
from lab.scoring import Scores
from lab.scoring.scores import scores_from_counts

if TYPE_CHECKING:
    from lab.models.model import Model


@dataclass(frozen=True)
class Ceiling:
    """The scores of predicting every mention that is within reach, and nothing else."""

    scores: Scores
    out_of_reach: dict[str, int]  # by cause


def check_with_model(
    corpus: Corpus, path: Path, confidence: float = 0.9, device: str = "auto", progress: Progress = silent
) -> tuple[dict[str, Ceiling], list[Finding]]:
    """`path` is a trained model's folder, or a run file, whose untrained model gives only the ceilings."""
    if not path.is_file():
        model = load_model(path, device)
        return ceilings(model, corpus), confident_disagreements(model, corpus, confidence, progress)
    plan = plan_run(read_run_settings(path, {"device": device}))
    from lab.runs.execution import untrained_model

    return ceilings(untrained_model(plan), corpus), []


def ceilings(model: "Model", corpus: Corpus) -> dict[str, Ceiling]:
    """For each split that has mentions. A model made of others has none of its own."""
    if not model.has_own_reach:
        return {}
    return {
        name: _ceiling(model, annotated(documents), corpus.few_shot_types)
        for name, documents in corpus.splits.items()
        if any(mentions_in(documents))
    }


def _ceiling(model: "Model", documents: list[Document], few_shot_types: Sequence[str]) -> Ceiling:
    gold = Counter(mention.type for mention in mentions_in(documents))
    misses = model.misses(documents)
    reached, causes = gold - Counter(miss.type for miss in misses), Counter(miss.cause for miss in misses)
    return Ceiling(scores_from_counts(gold, reached, reached, few_shot_types), dict(causes.most_common()))


def confident_disagreements(
    model: "Model", corpus: Corpus, confidence: float, progress: Progress = silent
) -> list[Finding]:
    """Predictions of at least this confidence that the labels lack, the most confident first."""
    labelled = list(labelled_documents(corpus))
    predictions = model.predict([document for _, document, _ in labelled], confidence, progress)
    ranked = sorted(
        (-(mention.confidence or 0), name, mention, _verdict(document, mention))
        for (name, document, gold), predicted in zip(labelled, predictions, strict=True)
        for mention in {*(predicted.mentions or ())} - {*gold}
    )
    cases = (f"{name}: {-doubt:.3f} for {verdict}" for doubt, name, _, verdict in ranked)
    return finding("model", "Confident predictions that the labels lack", cases)


def _verdict(document: Document, found: Mention) -> str:
    overlapping = [m for m in document.mentions or () if m.start < found.end and found.start < m.end]
    if same_span := [m.type for m in overlapping if m.spans == found.spans]:
        return f"{show(document, found)}, labelled {'+'.join(same_span)}"
    if same_type := [m for m in overlapping if m.type == found.type]:
        return f"{show(document, found)}, where the label is {show(document, same_type[0])}"
    return f"{show(document, found)}, which has no label"
