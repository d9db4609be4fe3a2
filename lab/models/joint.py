"""The MRC model of Li et al. (2020): the encoder reads a question and a text together."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

from lab.document import Document
from lab.errors import LabError
from lab.models.defaults import Defaults
from lab.models.network import load_weights
from lab.models.reader import Reader
from lab.models.reader_settings import JointSettings
from lab.models.task import Task
from lab.neural.batching import Batch
from lab.neural.device import batch_pieces, to_device
from lab.neural.fast.packing import FAMILIES, can_pack
from lab.neural.found import Found
from lab.neural.heads import Logit, RowLinear, WordBorders, binary_loss
from lab.neural.prototypes import (
    ComparedReadings,
    are_fitted,
    fit_prototypes,
    mean_of_spans,
    no_prototypes,
    read_alone,
    resemblance_by_window,
    worth_fitting_on,
)
from lab.neural.question_vectors import QuestionVectors
from lab.neural.readings import Readings, asking_chances, sample_readings
from lab.neural.tokenizer import Frame
from lab.neural.training import Step
from lab.neural.windows import Window

_SPANS_PER_PIECE = 2
_VECTORS_FILE, _PROTOTYPES_FILE = "question_vectors.safetensors", "screens.safetensors"
# Sampling weights reach their full value over this stretch of training. A balanced start learns faster.
_CORRECTION_PHASES_IN = 0.3, 0.7


class JointHead(nn.Module):
    def __init__(self, width: int, matcher: str) -> None:
        super().__init__()
        self.borders = WordBorders(width)
        self.start, self.end = Logit(width, bias=-4), Logit(width, bias=-4)
        hidden = 2 * width if matcher == "mlp" else 1
        self.from_start, self.from_end = RowLinear(width, hidden), RowLinear(width, hidden, bias=False)
        self.match = nn.Sequential(nn.GELU() if matcher == "mlp" else nn.Identity(), Logit(hidden, bias=-7))

    def match_spans(
        self, starts: torch.Tensor, ends: torch.Tensor, first: np.ndarray, last: np.ndarray
    ) -> torch.Tensor:
        """Logits [spans]. A map of a concatenation is a sum of two maps, so each word is mapped once."""
        halves = []
        for project, states, words in (self.from_start, starts, first), (self.from_end, ends, last):
            used, place = (to_device(array, states.device) for array in np.unique(words, return_inverse=True))
            halves.append(project(states.index_select(0, used)).index_select(0, place))  # [spans, hidden]
        return self.match(halves[0] + halves[1])


class JointReader(Reader[JointSettings]):
    defaults = Defaults(batch_size=32, epochs=4, least_steps=600)
    adapting_defaults = Defaults(batch_size=16, epochs=2, least_steps=36, negatives=3, validates_once=True)
    head: JointHead
    _vectors: QuestionVectors
    _prototypes: nn.ParameterDict  # as they are stored
    _prototype_of_type: dict[str, torch.Tensor]  # in any wording, so that none is favoured

    def build_frames(self, questions: Sequence[np.ndarray]) -> list[Frame]:
        frames = [self.tokenizer.frame(question, self.settings.text_position) for question in questions]
        return [replace(frame, is_shared=self.settings.one_way_attention) for frame in frames]

    def check(self, task: Task) -> None:
        super().check(task)
        if self.settings.one_way_attention and not can_pack(self.encoder_config):
            raise LabError(
                f"model.one_way_attention needs an encoder of one of the families {', '.join(FAMILIES)}, "
                f"and this is {self.encoder_config['model_type']}. Turn it off."
            )

    def build_head(self, width: int) -> JointHead:
        return JointHead(width, self.settings.matcher)

    def build_network(self, seed: int) -> None:
        super().build_network(seed)
        self._set_prototypes(no_prototypes(len(self.types), self.encoder.width))
        self._vectors = QuestionVectors()
        if self.settings.learn_questions:
            width = self.encoder.transformer.get_input_embeddings().weight.shape[1]
            for key, pieces in zip(self._question_keys, self.question_pieces, strict=True):
                self._vectors[key] = nn.Parameter(torch.zeros(len(pieces), width, device=self.device))

    def save_files(self, folder: Path) -> None:
        super().save_files(folder)
        if self.settings.learn_questions:
            save_file(self._vectors.state_dict(), folder / _VECTORS_FILE)
        if self._uses_prototypes:
            save_file(self._prototypes.state_dict(), folder / _PROTOTYPES_FILE)

    def load_files(self, folder: Path) -> None:
        super().load_files(folder)
        if self.settings.learn_questions:
            load_weights(self._vectors, folder / _VECTORS_FILE)
        if self._uses_prototypes:
            load_weights(self._prototypes, folder / _PROTOTYPES_FILE)

    def finish_training(self, windows: Sequence[Window], gold: Sequence[np.ndarray]) -> None:
        if self._uses_prototypes:
            chosen = worth_fitting_on(gold)
            with self.predicting():
                read = read_alone(
                    self.encoder, self.tokenizer.frame(), [windows[number] for number in chosen]
                )
                self._set_prototypes(
                    fit_prototypes(read, [gold[number] for number in chosen], len(self.types))
                )

    def draw_readings(
        self,
        windows: Sequence[Window],
        gold: Sequence[np.ndarray],
        rows: np.ndarray,
        random: np.random.Generator,
    ) -> Readings:
        if self.settings.unanswerable == "all":
            return super().draw_readings(windows, gold, rows, random)
        return sample_readings(
            asking_chances(windows, gold, len(self.types), self.settings.unanswerable)[rows], random
        )

    def loss(self, batch: Batch, readings: Readings, gold: Sequence[np.ndarray], step: Step) -> torch.Tensor:
        answers = [
            mentions[mentions[:, 2] == asked] for mentions, asked in zip(gold, readings.frame, strict=True)
        ]
        gold_first, gold_last, _, gold_spans = batch.join_gold(answers)
        starts, ends = self._read_words(batch, readings.frame)
        first, last = batch.spans()
        correction = float(np.interp(step.done, _CORRECTION_PHASES_IN, (0, 1)))
        weights = (readings.weight**correction)[batch.window_of_word]
        word_weights = to_device(weights, self.device)
        span_weights = to_device(np.minimum(weights[first], weights[last]), self.device)
        return (
            binary_loss(self.head.start(starts), gold_first, word_weights)
            + binary_loss(self.head.end(ends), gold_last, word_weights)
            + binary_loss(self.head.match_spans(starts, ends, first, last), gold_spans, span_weights)
        )

    def find(self, batch: Batch, readings: Readings, threshold: float) -> Found:
        """The start, the end and their match must each pass, so the least is the confidence."""
        read = [self._read_words(batch, readings.frame)]
        for frames in self.wording_frames[1:]:
            reworded = Batch(batch.windows, [frames[asked] for asked in readings.frame], 1)
            read.append(self._read_words(reworded, readings.frame))
        as_start = _mean_logits(self.head.start(starts) for starts, _ in read)
        as_end = _mean_logits(self.head.end(ends) for _, ends in read)
        word_gains = np.zeros_like(as_start)
        if self._prototype_weight and isinstance(readings, ComparedReadings):
            word_gains = self._prototype_weight * readings.evidence_of_words()
        first, last = batch.spans((_chances(as_start + word_gains.max()) >= threshold) & batch.is_owned)
        gains = mean_of_spans(word_gains, first, last)
        logits = np.minimum(as_start[first], as_end[last])
        may_pass = _chances(logits + gains) >= threshold
        first, last, gains, logits = (column[may_pass] for column in (first, last, gains, logits))
        # A low threshold may let every span through, and memory must stay that of the encoder's batch.
        at_once = _SPANS_PER_PIECE * batch_pieces(self.device, self.encoder.width)
        for start in range(0, len(first), at_once):
            part = slice(start, start + at_once)
            matched = _mean_logits(self.head.match_spans(*words, first[part], last[part]) for words in read)
            logits[part] = np.minimum(logits[part], matched)
        found = Found(first, last, readings.frame[batch.window_of_word[first]], _chances(logits + gains))
        return found.only(found.confidence >= threshold)

    def has_prototype(self, name: str) -> bool:
        prototype = self._prototype_of_type.get(name)
        return bool(self._prototype_weight and prototype is not None and are_fitted(prototype[None])[0])

    def learnt_vectors(self, batch: Batch, asked: np.ndarray) -> torch.Tensor | None:
        """What prompt tuning adds to the batch's embeddings, given each window's type."""
        if not self._vectors or not any(key in self._vectors for key in self._question_keys):
            return None
        return self._vectors.added_to(batch.packed, self._question_keys, asked, self.frames[0].question_start)

    def prediction_work(self, documents: Sequence[Document]) -> int:
        return super().prediction_work(documents) * len(self.wording_frames)

    @property
    def _prototype_weight(self) -> float:
        """A run has settled `auto` by its task."""
        return 0 if self.settings.prototype_weight == "auto" else self.settings.prototype_weight

    @property
    def _uses_prototypes(self) -> bool:
        return bool(self.settings.screen or self._prototype_weight)

    def _set_prototypes(self, prototypes: torch.Tensor) -> None:
        keys = self._question_keys
        rows = {key: row.clone() for key, row in zip(keys, prototypes, strict=True)}
        self._prototypes = nn.ParameterDict(rows).requires_grad_(False)
        self._prototype_of_type = {
            name: self._prototypes[key] for name, key in zip(self.types, keys, strict=True)
        }

    def _readings_to_predict(self, windows: Sequence[Window]) -> Readings:
        readings, absent = super()._readings_to_predict(windows), no_prototypes(1, self.encoder.width)[0]
        prototypes = torch.stack([self._prototype_of_type.get(name, absent) for name in self.types])
        if not (self._uses_prototypes and windows and are_fitted(prototypes).any()):
            return readings
        read = read_alone(self.encoder, self.tokenizer.frame(), windows)
        resemblance = resemblance_by_window(read, prototypes)
        compared = ComparedReadings(readings.window, readings.frame, readings.weight, resemblance)
        if not self.settings.screen:
            return compared
        closest = np.stack([words.max(0) for words in resemblance])  # [windows, types]
        return compared[np.flatnonzero((closest >= self.settings.screen) | ~are_fitted(prototypes))]

    def _read_words(self, batch: Batch, asked: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """The states of each word as a start and as an end, [words, width] each."""
        return self.head.borders(self.encoder(batch.packed, added=self.learnt_vectors(batch, asked)), batch)

    def _beside_encoder(self) -> nn.Module:
        return nn.ModuleList([self.head, self._vectors])

    @property
    def _question_keys(self) -> list[str]:
        """What was learnt for a type serves only while it is asked in the same words."""
        return [
            hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:16] for asked in self.questions.items()
        ]


def _mean_logits(logits: Iterable[torch.Tensor]) -> np.ndarray:
    """Over the wordings."""
    return torch.stack(list(logits)).float().mean(0).cpu().numpy()


def _chances(logits: np.ndarray) -> np.ndarray:
    return torch.from_numpy(logits).sigmoid().numpy()
