"""GLiNER (Zaratiana et al., 2024) through its own package, on the lab's words, windows and training loop."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from torch import nn
from transformers import AutoConfig

from lab.document import Document, Mention
from lab.errors import import_extra
from lab.language.visible import VisibleText, visible
from lab.models.baselines.gliner_settings import CONFIG_FILE, GlinerSettings
from lab.models.defaults import Defaults
from lab.models.model import Model
from lab.models.task import Task
from lab.neural.batching import shuffled_batches
from lab.neural.checkpoint import Checkpoint
from lab.neural.device import explain_out_of_memory, pick_device
from lab.neural.pretrained import quietly
from lab.neural.readings import Readings, all_readings
from lab.neural.revisions import split_revision, unusable
from lab.neural.tokenizer import Tokenizer
from lab.neural.training import Step, Validate, train
from lab.neural.windows import END, FIRST_PIECE, LAST_PIECE, START, Window, cut_windows
from lab.progress import Progress, silent

_FOLDER, _WEIGHTS_FILE = "gliner", "model.safetensors"
_DEFAULTS = Defaults(batch_size=8, epochs=3, least_steps=200)
_WINDOWS_AT_ONCE = 16


class Gliner(Model[GlinerSettings]):
    packages = ("gliner",)

    def __init__(self, settings: GlinerSettings, *others: Any) -> None:
        super().__init__(settings, *others)
        self.device = pick_device(self.device_name)
        self._source = settings.encoder_for(self.language)

    @cached_property
    def _gliner(self) -> Any:
        gliner = load_gliner(self._source).to(self.device)
        # It is given the lab's words with spaces between them, so that every model has the same borders.
        gliner.data_processor.words_splitter = lambda text: (
            (word[0], *word.span()) for word in re.finditer("[^ ]+", text)
        )
        return gliner

    @cached_property
    def _label_groups(self) -> list[list[str]]:
        """It was trained to read only so many labels at once."""
        labels = list(self.questions.values())
        groups = -(-len(labels) // self._gliner.config.max_types)
        return [labels[first::groups] for first in range(groups)]

    def check(self, task: Task) -> None:
        self.windows_of([])

    def fit(
        self,
        documents: Sequence[Document],
        validate: Validate | None = None,
        seed: int = 1,
        progress: Progress = silent,
        checkpoint: Checkpoint | None = None,
    ) -> int:
        if self.settings.training.epochs == 0:
            if validate:
                validate(0, 0, progress)
            return 0
        documents = [document for document in documents if document.mentions is not None]
        windows, gold = self.training_set(documents)
        gliner, labels = self._gliner, list(self.questions.values())
        examples = [
            {
                "tokenized_text": self._words(documents, window),
                "ner": [(first, last, labels[kind]) for first, last, kind in mentions.tolist()],
            }
            for window, mentions in zip(windows, gold, strict=True)
        ]
        readings = all_readings(len(windows), len(self._label_groups))
        training = _DEFAULTS.settle(self.settings.training, len(readings), gliner.config.hidden_size, 1)
        self.settings = self.settings.model_copy(update={"training": training})
        collate = gliner.data_collator_class(gliner.config, gliner.data_processor, prepare_labels=True)
        lengths = np.array([len(window.pieces) for window in windows])[readings.window]
        random = np.random.default_rng(seed)

        def draw_epoch() -> list[Readings]:
            return [readings[batch] for batch in shuffled_batches(lengths, training.batch_size or 1, random)]

        def loss_of(batch: Readings, step: Step) -> torch.Tensor:
            groups = [self._label_groups[group] for group in batch.frame]
            inputs = collate([examples[window] for window in batch.window], entity_types=groups)
            inputs = {
                key: value.to(self.device) if torch.is_tensor(value) else value
                for key, value in inputs.items()
            }
            return gliner.model(**inputs, reduction="sum").loss / (training.batch_size or 1)

        def validate_and_go_on(epoch: int, loss: float, report: Progress) -> float:
            assert validate is not None
            with torch.random.fork_rng():  # its prediction draws a number, which a resumed run would not
                return validate(epoch, loss, report)

        encoder = gliner.model.token_rep_layer
        encoder.get_input_embeddings().requires_grad_(training.train_embeddings)
        head = nn.ModuleList(part for part in gliner.model.children() if part is not encoder)
        torch.manual_seed(seed)
        with explain_out_of_memory("Lower model.training.batch_size or model.window_pieces."):
            return train(
                encoder,
                head,
                draw_epoch,
                loss_of,
                training,
                validate and validate_and_go_on,
                progress,
                checkpoint,
            )

    def find_mentions(
        self, documents: Sequence[Document], least: float, progress: Progress
    ) -> list[list[Mention]]:
        windows = sorted(self.windows_of(documents), key=lambda window: len(window.pieces))
        mentions: list[list[Mention]] = [[] for _ in documents]
        for first in range(0, len(windows), _WINDOWS_AT_ONCE):
            batch = windows[first : first + _WINDOWS_AT_ONCE]
            texts = [" ".join(self._words(documents, window)) for window in batch]
            for labels in self._label_groups:
                found = self._gliner.inference(
                    texts, labels, flat_ner=False, multi_label=True, threshold=least, batch_size=len(texts)
                )
                for window, text, entities in zip(batch, texts, found, strict=True):
                    mentions[window.document] += self._as_mentions(window, text, entities)
            progress("", (first + len(batch)) / len(windows))
        return mentions

    def _as_mentions(self, window: Window, text: str, entities: Sequence[Any]) -> Iterator[Mention]:
        types = {label: name for name, label in self.questions.items()}
        for entity in entities:
            first, last = (text.count(" ", 0, entity[border]) for border in ("start", "end"))
            if first in window.owned:
                start, end = int(window.words[first, START]), int(window.words[last, END])
                yield Mention(start, end, types[entity["label"]], (), float(f"{entity['score']:.6g}"))

    def windows_of(self, documents: Sequence[Document]) -> list[Window]:
        size = self.settings.window_pieces
        if size > (most := self._room_for_text):
            raise unusable(
                self._source, f"beside the labels it reads {most} pieces. Lower model.window_pieces."
            )
        return cut_windows(documents, self.language, self._splitter, size, spaced=True)

    @cached_property
    def _splitter(self) -> Tokenizer:
        return cast(Tokenizer, _Splitter(self._gliner.data_processor.transformer_tokenizer))

    @cached_property
    def _room_for_text(self) -> int:
        config = self._gliner.config
        prompts = self._splitter.split([" ".join(labels) for labels in self._label_groups])
        markers = len(self._label_groups[0]) + 5  # one before each label, and the encoder's own
        positions = getattr(config.encoder_config, "max_position_embeddings", 512)
        return min(config.max_len, positions - markers - max(len(pieces) for pieces, _ in prompts))

    def _words(self, documents: Sequence[Document], window: Window) -> list[str]:
        """A word that the window has shortened is cut alike."""
        text, limit = documents[window.document].text, self.settings.window_pieces // 8
        return [
            visible(text[start:end])[: limit if last - first + 1 >= limit else None]
            for start, end, first, last in window.words[:, [START, END, FIRST_PIECE, LAST_PIECE]].tolist()
        ]

    @property
    def _longest_span(self) -> int | None:
        config = self._gliner.config
        return None if config.span_mode == "token_level" else int(config.max_width)

    @property
    def epochs(self) -> int:
        return self.settings.training.epochs or 0

    @property
    def hardware(self) -> dict[str, str]:
        return {"device": torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "CPU"}

    def save_files(self, folder: Path) -> None:
        self._gliner.cpu().save_pretrained(folder / _FOLDER, safe_serialization=True)
        self._gliner.to(self.device)

    def load_files(self, folder: Path) -> None:
        self._source = str(folder / _FOLDER)
        if not (folder / _FOLDER / _WEIGHTS_FILE).is_file():  # the package would look for a pickle
            raise unusable(self._source, f"it has no {_WEIGHTS_FILE}.")
        self.windows_of([])


class _Splitter:
    """All that cutting windows asks of a tokenizer."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer

    def split(self, texts: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
        split = []
        for text in map(VisibleText, texts):
            pieces = self._tokenizer(
                text.text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
            )
            offsets = np.array(text.restore(pieces["offset_mapping"]), dtype=np.int64).reshape(-1, 2)
            split.append((np.array(pieces["input_ids"], dtype=np.int64), offsets))
        return split


def import_gliner() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it imports ONNX Runtime, which would report home
    return import_extra("gliner", "'mrc-lab[gliner]'", "The gliner model")


def load_gliner(source: str) -> Any:
    package = import_gliner()
    name, revision = split_revision(source)
    try:
        folder = Path(name if Path(name).is_dir() else snapshot_download(name, revision=revision))
        _check_config(source, json.loads((folder / CONFIG_FILE).read_bytes()))
        with quietly():
            return package.GLiNER.from_pretrained(str(folder))
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise unusable(source, error) from error


def _check_config(source: str, config: dict[str, Any]) -> None:
    if any(config.get(part) for part in ("labels_encoder", "labels_decoder", "relations_layer")):
        raise unusable(source, "the lab takes only a GLiNER with one encoder.")
    encoder = config.get("encoder_config")
    if encoder is None:
        encoder = AutoConfig.from_pretrained(config["model_name"], trust_remote_code=False).to_dict()
    if encoder.get("auto_map"):  # the package trusts whatever code this names
        raise unusable(source, "its encoder comes with code of its own, which the lab doesn't run.")
