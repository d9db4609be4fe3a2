"""Li et al. (2021): spans over a dependency graph are labelled, and relations join them into mentions."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import networkx
import numpy as np
import torch
from torch import nn

from lab.document import Document, Mention
from lab.errors import LabError
from lab.language.parses import Arc, SuppliedParses, russian_arcs, russian_parser
from lab.models.baselines.graph import GuidedGcn, adjacency, with_graphs
from lab.models.baselines.lstm import BiLstm
from lab.models.baselines.settings import SodnerSettings
from lab.models.model import EntityGraph
from lab.models.neural import NeuralModel
from lab.models.task import Task
from lab.neural.batching import Batch, places_in_runs
from lab.neural.device import autocast, full_precision, to_device
from lab.neural.found import Found
from lab.neural.heads import WordLinear, binary_loss
from lab.neural.readings import Readings
from lab.neural.training import Step
from lab.neural.windows import END, Window

RELATIONS = "other", "overlapping", "succession"
_OTHER, _OVERLAPPING, _SUCCESSION = range(3)
_PARSES_FILE = "parses.conllu"
_WORD_WIDTH = 400
_LEAST_TO_RELATE = 0.5  # so that a low threshold doesn't square the work


class SodnerHead(nn.Module):
    def __init__(self, width: int, types: int, settings: SodnerSettings) -> None:
        super().__init__()
        inner = settings.mlp_width
        self.words = WordLinear(width, _WORD_WIDTH)
        self.lstm = BiLstm(_WORD_WIDTH, _WORD_WIDTH // 2) if settings.lstm else None
        self.gcn = GuidedGcn(_WORD_WIDTH, settings.gcn_width, settings.gcn_layers, settings.gcn_dropout)
        # The first layer of the MLP over a span's start, end and length, as a sum of three maps.
        self.borders = nn.Linear(_WORD_WIDTH + settings.gcn_width, 2 * inner)
        self.length = nn.Embedding(settings.max_span_words, inner)
        nn.init.normal_(self.length.weight, std=0.02)
        self.label = _rest_of_mlp(inner, settings.mlp_layers, [-7.0] * types)
        self.pair = nn.Linear(3 * inner, inner)
        self.relation = _rest_of_mlp(inner, settings.mlp_layers, [0.0, -2.0, -4.0])

    def forward(self, states: torch.Tensor, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """Each of `batch.spans()` as a vector [spans, mlp_width], and its logits [spans, types]."""
        words = self.words(states, batch)
        with full_precision(states.device):
            words = self.lstm(words, batch.word_counts) if self.lstm else words
            as_start, as_end = self.borders(torch.cat([words, self.gcn(words, batch.windows)], 1)).chunk(2, 1)
            first, last = to_device(np.stack(batch.spans()), states.device)
            spans = as_start.index_select(0, first) + as_end.index_select(0, last) + self.length(last - first)
            return spans, self.label(spans)

    def relate(self, spans: torch.Tensor, pairs: np.ndarray) -> torch.Tensor:
        """Logits [pairs, relations], given [2, pairs] of places in `spans`."""
        with full_precision(spans.device):
            one, other = (spans.index_select(0, each) for each in to_device(pairs, spans.device))
            return self.relation(self.pair(torch.cat([one, one * other, other], 1)))


def _rest_of_mlp(width: int, layers: int, biases: list[float]) -> nn.Sequential:
    further = chain.from_iterable((nn.Linear(width, width), nn.GELU()) for _ in range(layers - 1))
    mlp = nn.Sequential(nn.LayerNorm(width), nn.GELU(), *further, output := nn.Linear(width, len(biases)))
    output.bias.data[:] = torch.tensor(biases)
    return mlp


class Sodner(NeuralModel[SodnerSettings]):
    packages = ("natasha", "slovnet")
    joins_fragments = True
    why_inexpressible = "also a fragment of a discontinuous mention"
    head: SodnerHead

    def __init__(
        self,
        settings: SodnerSettings,
        language: str,
        questions: Mapping[str, str],
        device: str = "auto",
        saved: Path | None = None,
    ) -> None:
        can_parse = bool(settings.parses) or language == "ru"
        if settings.graph == "parse" and not can_parse:
            raise LabError(
                "Only Russian has a parser. Give model.parses a CoNLL-U file, or use graph: chain."
            )
        settings = settings.model_copy(
            update={"graph": settings.graph or ("parse" if can_parse else "chain")}
        )
        super().__init__(settings, language, questions, device, saved)
        self._parses_file = settings.parses and (saved / _PARSES_FILE if saved else settings.parses)
        self._arcs_of: Callable[[str], Sequence[Arc]] = lambda text: ()
        if self._parses_file:
            self._arcs_of = SuppliedParses(self._parses_file).arcs
        elif settings.graph == "parse":
            russian_parser()  # fails now if it is not installed
            self._arcs_of = russian_arcs

    def check(self, task: Task) -> None:
        super().check(task)
        if self.settings.parses:  # they must hold every sentence
            for split in "train", *task.scored_splits:
                self.windows_of(task.labelled(split))
            self.windows_of(task.unannotated() if self.settings.self_training else ())

    def windows_of(self, documents: Sequence[Document]) -> list[Window]:
        return with_graphs(super().windows_of(documents), documents, self._arcs_of)

    def build_head(self, width: int) -> SodnerHead:
        return SodnerHead(width, len(self.types), self.settings)

    def expressible(self, gold: np.ndarray) -> np.ndarray:
        """A fragment that is joined to another no longer stands alone."""
        is_fragment = (gold[:, 3] == gold[:, 3:]).sum(1) > 1
        return is_fragment | ~(gold[:, None, :3] == gold[is_fragment, :3]).all(-1).any(1)

    def loss(self, batch: Batch, readings: Readings, gold: Sequence[np.ndarray], step: Step) -> torch.Tensor:
        spans, logits = self.head(self.encoder(batch.packed), batch)
        first, last, kind, place = batch.join_gold(gold)
        one, other = _pairs(first, batch)
        mention = np.concatenate(gold)[:, 3]
        overlap = np.where(first[other] <= last[one], _OVERLAPPING, _OTHER)
        # Two spans may be fragments of several mentions, and one that has both is enough.
        pairs, pair = np.unique(place[one] * len(spans) + place[other], return_inverse=True)
        relation = np.zeros(len(pairs), dtype=np.int64)
        np.maximum.at(relation, pair, np.where(mention[one] == mention[other], _SUCCESSION, overlap))
        related = self.head.relate(spans, np.stack(np.divmod(pairs, len(spans))))
        relating = nn.functional.cross_entropy(related, to_device(relation, self.device), reduction="sum")
        return binary_loss(logits, place * len(self.types) + kind) + relating

    def _find_related(self, batch: Batch, threshold: float) -> tuple[Found, np.ndarray]:
        """The fragments, and [pairs, (one, other, relation)] of them."""
        spans, logits = self.head(self.encoder(batch.packed), batch)
        first, last = batch.spans()
        passed = Found.among(np.arange(len(first)), last, logits, threshold)
        place = passed.first_word
        sure = np.flatnonzero(passed.confidence >= max(_LEAST_TO_RELATE, self.settings.threshold))
        pairs = sure[np.stack(_pairs(first[place[sure]], batch))]
        relation = self.head.relate(spans, place[pairs]).argmax(1).cpu().numpy()
        return passed._replace(first_word=first[place], last_word=last[place]), np.vstack([pairs, relation]).T

    def read_mentions(
        self, batch: Batch, readings: Readings, threshold: float
    ) -> Iterator[tuple[int, Mention]]:
        """Each maximal set of fragments that all succeed one another is a mention."""
        found, relations = self._find_related(batch, threshold)
        one, other, relation = relations.T
        joins = (relation == _SUCCESSION) & (found.type[one] == found.type[other])
        graph = networkx.Graph(
            relations[joins & (found.last_word[one] < found.first_word[other]), :2].tolist()
        )
        fragments = list(self.as_mentions(batch, found))
        yield from (each for at, each in enumerate(fragments) if at not in graph)
        for clique in networkx.find_cliques(graph):
            words, parts = zip(*(fragments[at] for at in clique), strict=True)
            confidence = min(each.confidence for each in parts)
            yield min(words), Mention.from_spans((each.spans[0] for each in parts), parts[0].type, confidence)

    def entity_graphs(self, text: str) -> list[EntityGraph]:
        self.encoder.eval()
        self.head.eval()
        graphs = []
        for window in self.windows_of([Document("", text)]):
            batch = Batch([window], self.frames, self.settings.max_span_words)
            with torch.no_grad(), autocast(self.settings.precision, self.device):
                found, relations = self._find_related(batch, self.settings.threshold)
            fragments = np.stack(found[:3], 1).tolist()
            graphs.append(
                EntityGraph(
                    [text[start:end] for start, end in window.words[:, : END + 1].tolist()],
                    adjacency([window])[0],
                    [(first, last, self.types[kind]) for first, last, kind in fragments],
                    [
                        (one, other, RELATIONS[each])
                        for one, other, each in relations.tolist()
                        if each != _OTHER
                    ],
                )
            )
        if not graphs:
            raise LabError("The text has no words.")
        return graphs

    def save_files(self, folder: Path) -> None:
        super().save_files(folder)
        if self._parses_file:
            shutil.copyfile(self._parses_file, folder / _PARSES_FILE)


def _pairs(first: np.ndarray, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Every two spans of one window, by their places. The one that starts first comes first."""
    order = first.argsort(kind="stable")
    window = batch.window_of_word[first[order]]
    later = window.searchsorted(window, side="right") - np.arange(len(order)) - 1
    one = np.arange(len(order)).repeat(later)
    return order[one], order[one + 1 + places_in_runs(later)]
