"""A mention is right when its type and all its offsets are."""

from collections import Counter
from collections.abc import Collection, Sequence

from lab.document import Document
from lab.scoring.metrics import METRICS
from lab.scoring.pairing import pair_documents
from lab.scoring.ranking import Ranking
from lab.scoring.scores import Scores, TypeScores


def score(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    few_shot_types: Collection[str] = (),
    ranking: Ranking | None = None,
) -> Scores:
    """Score predictions against the annotated gold documents, paired by id.

    Average precision needs the `ranking` that `rank_candidates` makes for the same gold.
    """
    pairs = pair_documents(gold, predicted)
    expected: Counter[str] = Counter()
    found: Counter[str] = Counter()
    correct: Counter[str] = Counter()
    for truth, prediction in pairs:
        true_mentions, found_mentions = set(truth.mentions or ()), set(prediction.mentions or ())
        expected.update(mention.type for mention in true_mentions)
        found.update(mention.type for mention in found_mentions)
        correct.update(mention.type for mention in true_mentions & found_mentions)

    ap = {name: ranking.types[name].curve().average_precision for name in expected} if ranking else {}
    types = {
        name: TypeScores.from_counts(expected[name], found[name], correct[name], ap.get(name))
        for name in expected | found
    }
    truths, predictions = [truth for truth, _ in pairs], [prediction for _, prediction in pairs]
    custom = {
        name: metric.compute(truths, predictions) for name, metric in METRICS.items() if metric.function
    }
    return Scores.from_types(types, few_shot_types, custom)
