"""Exact-match scores of predictions against the gold."""

from lab.scoring.exact_match import score
from lab.scoring.metrics import METRICS, Metric, Objective, find_metric, register_metric
from lab.scoring.ranking import LEAST_CONFIDENCE, Ranking, rank_candidates
from lab.scoring.scores import MEASURES, Scores, TypeScores, merge_folds

__all__ = [
    "LEAST_CONFIDENCE",
    "MEASURES",
    "METRICS",
    "Metric",
    "Objective",
    "Ranking",
    "Scores",
    "TypeScores",
    "find_metric",
    "merge_folds",
    "rank_candidates",
    "register_metric",
    "score",
]
