"""Shen et al. (2021): seed spans are filtered, moved to a mention's borders, and then labelled."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from lab.models.baselines.settings import LocateLabelSettings
from lab.models.neural import NeuralModel
from lab.neural.batching import Batch, places_in_runs
from lab.neural.device import full_precision, to_device
from lab.neural.found import Found
from lab.neural.heads import WordLinear
from lab.neural.readings import Readings
from lab.neural.training import Step

_LOCATING_WIDTH, _LABELLING_WIDTH = 64, 256
_NEGATIVES_PER_POSITIVE = 5  # the paper samples them; weighting them all has the same mean
_REGRESSION_WEIGHT = 0.1


def iou(spans: torch.Tensor, others: torch.Tensor) -> torch.Tensor:
    """Intersection over union of spans [..., (first, last)]."""
    low, high = torch.minimum(spans, others), torch.maximum(spans, others)
    return (low[..., 1] - high[..., 0] + 1).clamp(min=0) / (high[..., 1] - low[..., 0] + 1)


def focal_loss(logits: torch.Tensor, is_positive: torch.Tensor, gamma: float) -> torch.Tensor:
    log_right = nn.functional.logsigmoid(torch.where(is_positive, logits, -logits))
    return -((1 - log_right.exp()).clamp(min=1e-12) ** gamma) * log_right


def soft_nms(found: Found, window: np.ndarray, least_iou: float, decay: float) -> Found:
    """Each span, from the surest on, lowers the confidence of those that it overlaps by `least_iou`."""
    order = window.argsort(kind="stable")
    found, counts = found.only(order), np.unique(window, return_counts=True)[1]
    cells, rows = (np.arange(len(counts)).repeat(counts), places_in_runs(counts)), np.arange(len(counts))
    spans = torch.zeros((len(counts), counts.max(initial=0), 2))
    spans[cells] = torch.from_numpy(np.stack(found[:2], 1)).float()
    waiting, settled = np.full(spans.shape[:2], -1.0), np.zeros(spans.shape[:2])
    waiting[cells] = found.confidence
    for _ in range(spans.shape[1]):  # all windows at once
        surest = rows, waiting.argmax(1)
        settled[surest] = np.maximum(settled[surest], waiting[surest])
        waiting[surest] = -1
        waiting[(iou(spans[surest][:, None], spans) >= least_iou).numpy() & (waiting > 0)] *= decay
    return found._replace(confidence=settled[cells])


class SpanScorer(nn.Module):
    """An MLP over a span's two border words, the maximum of its inner ones and its length."""

    def __init__(self, width: int, inner: int, outputs: int, longest: int, bias: float) -> None:
        super().__init__()
        self.words, self.length = WordLinear(width, 3 * inner), nn.Embedding(longest, inner)
        nn.init.normal_(self.length.weight, std=0.02)
        self.score = nn.Sequential(nn.LayerNorm(inner), nn.GELU(), output := nn.Linear(inner, outputs))
        nn.init.constant_(output.bias, bias)

    def forward(
        self, states: torch.Tensor, batch: Batch, spans: torch.Tensor, borders: torch.Tensor
    ) -> torch.Tensor:
        """[spans, outputs], given [spans, 2] of their own words and of those that stand for their borders."""
        as_start, as_end, as_inner = self.words(states, batch).chunk(3, 1)
        maxima = [as_inner]  # over 1, 2, 4... words from each; two of them cover any span
        while (reach := 2 ** (len(maxima) - 1)) * 2 <= self.length.num_embeddings:
            maxima.append(torch.maximum(maxima[-1], maxima[-1].roll(-reach, 0)))
        (first, last), table = spans.T, torch.cat(maxima)
        level = torch.frexp(last - first + 1.0).exponent.long() - 1
        halves = (table.index_select(0, level * len(as_inner) + at) for at in (first, last + 1 - 2**level))
        outer = as_start.index_select(0, borders[:, 0]) + as_end.index_select(0, borders[:, 1])
        with full_precision(states.device):
            return self.score(outer + torch.maximum(*halves) + self.length(last - first))


class LocateLabelHead(nn.Module):
    def __init__(self, width: int, types: int, longest: int) -> None:
        super().__init__()
        self.filter = SpanScorer(width, _LOCATING_WIDTH, 1, longest, bias=-1)
        self.regressor = SpanScorer(width, _LOCATING_WIDTH, 2, longest, bias=0)
        self.classifier = SpanScorer(width, _LABELLING_WIDTH, types, longest, bias=-4)


class LocateLabel(NeuralModel[LocateLabelSettings]):
    head: LocateLabelHead

    def build_head(self, width: int) -> LocateLabelHead:
        return LocateLabelHead(width, len(self.types), self.settings.max_span_words)

    def _seeds(self, batch: Batch) -> tuple[np.ndarray, torch.Tensor, torch.Tensor]:
        """Each seed's window, its words [seeds, 2], and its window's first and last words [seeds, 2]."""
        first, last = batch.spans()
        is_seed = np.isin(last - first + 1, self.settings.seed_lengths)
        window = batch.window_of_word[first[is_seed]]
        seeds = np.stack([first, last], 1)[is_seed]
        return window, to_device(seeds, self.device), to_device(batch.edges[window], self.device)

    def _locate(
        self, states: torch.Tensor, batch: Batch, seeds: torch.Tensor, edges: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Where the regressor puts each seed's borders, and the nearest whole span, [seeds, 2] each."""
        low, high = edges[:, :1], edges[:, 1:]
        neighbours = torch.stack([seeds[:, 0] - 1, seeds[:, 1] + 1], 1).clamp(low, high)
        aimed = seeds + self.head.regressor(states, batch, seeds, neighbours)
        first, last = aimed.detach().nan_to_num().round().long().clamp(low, high).T
        return aimed, torch.stack([first, last.clamp(first, first + self.settings.max_span_words - 1)], 1)

    def loss(self, batch: Batch, readings: Readings, gold: Sequence[np.ndarray], step: Step) -> torch.Tensor:
        states, (window, seeds, edges) = self.encoder(batch.packed), self._seeds(batch)
        padded = _padded_gold(batch, gold)
        mentions = to_device(padded[window], self.device)  # [seeds, most mentions, 3]
        overlap, nearest = iou(seeds[:, None], mentions[..., :2]).max(1)
        target = mentions[..., :2].take_along_dim(nearest[:, None, None], 1)[:, 0]
        is_positive = overlap >= self.settings.positive_iou

        logits = self.head.filter(states, batch, seeds, seeds)[:, 0]
        share = (_NEGATIVES_PER_POSITIVE * is_positive.sum().clamp(min=1) / (~is_positive).sum()).clamp(max=1)
        weights = torch.where(is_positive, overlap, (1 - overlap) * share)
        filtering = (weights * focal_loss(logits, is_positive, self.settings.focal_gamma)).sum()

        aimed, moved = self._locate(states, batch, seeds, edges)
        distance = nn.functional.smooth_l1_loss(aimed, target.float(), reduction="none").sum(1)
        regression = ((distance + 1 - iou(aimed, target)) * is_positive).sum()

        labels = self.head.classifier(states, batch, moved, moved)
        is_exact = (moved[:, None] == mentions[..., :2]).all(-1).float()
        truth = torch.zeros_like(labels).scatter_add_(1, mentions[..., 2], is_exact).clamp(max=1)
        is_proposed = (is_positive | (logits > 0))[:, None]
        labelling = nn.functional.binary_cross_entropy_with_logits(
            labels, truth, is_proposed, reduction="sum"
        )
        return filtering + _REGRESSION_WEIGHT * regression + labelling

    def find(self, batch: Batch, readings: Readings, threshold: float) -> Found:
        states, (_, seeds, edges) = self.encoder(batch.packed), self._seeds(batch)
        passes = self.head.filter(states, batch, seeds, seeds)[:, 0] > 0
        moved = self._locate(states, batch, seeds[passes], edges[passes])[1].unique(dim=0)
        first, last = moved.T.cpu().numpy()
        found = Found.among(first, last, self.head.classifier(states, batch, moved, moved), threshold)
        window = batch.window_of_word[found.first_word]
        return soft_nms(found, window, self.settings.nms_iou, self.settings.nms_decay)


def _padded_gold(batch: Batch, gold: Sequence[np.ndarray]) -> np.ndarray:
    """[windows, most mentions, (first, last, type)]. The padding lies before every word."""
    counts = np.array([len(each) for each in gold])
    padded = np.tile([-1, -1, 0], (len(gold), max(1, counts.max()), 1))
    padded[np.arange(len(gold)).repeat(counts), places_in_runs(counts)] = np.stack(
        batch.join_gold(gold)[:3], 1
    )
    return padded
