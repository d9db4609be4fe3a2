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
from lab.neural.question_vectors import QuestionVectors
from lab.neural.readings import Readings, asking_chances, sample_readings
from lab.neural.screen import best_scores, fit_screens, open_screens, read_alone, worth_fitting_on
from lab.neural.tokenizer import Frame
from lab.neural.training import Step
from lab.neural.windows import Window

_SPANS_PER_PIECE = 2
_VECTORS_FILE, _SCREENS_FILE = "question_vectors.safetensors", "screens.safetensors"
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
    _screens: nn.ParameterDict  # by question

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
        self._set_screens(open_screens(len(self.types), self.encoder.width))
        self._vectors = QuestionVectors()
        if self.settings.learn_questions:
            width = self.encoder.transformer.get_input_embeddings().weight.shape[1]
            for key, pieces in zip(self._question_keys, self.question_pieces, strict=True):
                self._vectors[key] = nn.Parameter(torch.zeros(len(pieces), width, device=self.device))

    def save_files(self, folder: Path) -> None:
        super().save_files(folder)
        if self.settings.learn_questions:
            save_file(self._vectors.state_dict(), folder / _VECTORS_FILE)
        if self.settings.screen:
            save_file(self._screens.state_dict(), folder / _SCREENS_FILE)

    def load_files(self, folder: Path) -> None:
        super().load_files(folder)
        if self.settings.learn_questions:
            load_weights(self._vectors, folder / _VECTORS_FILE)
        if self.settings.screen:
            load_weights(self._screens, folder / _SCREENS_FILE)

    def finish_training(self, windows: Sequence[Window], gold: Sequence[np.ndarray]) -> None:
        if self.settings.screen:
            chosen = worth_fitting_on(gold)
            with self.predicting():
                read = read_alone(
                    self.encoder, self.tokenizer.frame(), [windows[number] for number in chosen]
                )
                self._set_screens(fit_screens(read, [gold[number] for number in chosen], len(self.types)))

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
        if (spared := self.settings.training.unlabelled_weight) < 1:
            mention_first, mention_last, *_ = batch.join_gold(gold)
            is_labelled = np.zeros(len(weights), dtype=bool)
            for start, end in zip(mention_first, mention_last, strict=True):
                is_labelled[start : end + 1] = True
            weights = np.where(is_labelled, weights, spared * weights)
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
        as_start = _mean_chances(self.head.start(starts) for starts, _ in read)
        as_end = _mean_chances(self.head.end(ends) for _, ends in read)
        first, last = batch.spans((as_start >= threshold) & batch.is_owned)
        first, last = first[as_end[last] >= threshold], last[as_end[last] >= threshold]
        confidence = np.minimum(as_start[first], as_end[last])
        # A low threshold may let every span through, and memory must stay that of the encoder's batch.
        at_once = _SPANS_PER_PIECE * batch_pieces(self.device, self.encoder.width)
        for start in range(0, len(first), at_once):
            part = slice(start, start + at_once)
            matched = _mean_chances(self.head.match_spans(*words, first[part], last[part]) for words in read)
            confidence[part] = np.minimum(confidence[part], matched)
        found = Found(first, last, readings.frame[batch.window_of_word[first]], confidence)
        return found.only(confidence >= threshold)

    def learnt_vectors(self, batch: Batch, asked: np.ndarray) -> torch.Tensor | None:
        """What prompt tuning adds to the batch's embeddings, given each window's type."""
        if not self._vectors or not any(key in self._vectors for key in self._question_keys):
            return None
        return self._vectors.added_to(batch.packed, self._question_keys, asked, self.frames[0].question_start)

    def prediction_work(self, documents: Sequence[Document]) -> int:
        return super().prediction_work(documents) * len(self.wording_frames)

    def _set_screens(self, screens: torch.Tensor) -> None:
        named = zip(self._question_keys, screens, strict=True)
        self._screens = nn.ParameterDict({key: screen.clone() for key, screen in named}).requires_grad_(False)

    def _readings_to_predict(self, windows: Sequence[Window]) -> Readings:
        is_read, keys = np.ones((len(windows), len(self.types)), dtype=bool), self._question_keys
        screened = [number for number, key in enumerate(keys) if key in self._screens]
        if self.settings.screen and screened:
            screens = torch.stack([self._screens[keys[number]] for number in screened])
            read = read_alone(self.encoder, self.tokenizer.frame(), windows)
            is_read[:, screened] = best_scores(read, screens, len(windows)) >= self.settings.screen
        return super()._readings_to_predict(windows)[np.flatnonzero(is_read)]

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


def _mean_chances(logits: Iterable[torch.Tensor]) -> np.ndarray:
    """Of the mean logit over the wordings."""
    return torch.stack(list(logits)).float().mean(0).sigmoid().cpu().numpy()
