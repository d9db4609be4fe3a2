"""Text to pieces with character offsets, and the special tokens around them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers

from lab.files import write_text
from lab.language.visible import VisibleText
from lab.neural import pretrained
from lab.neural.revisions import folder_at_hand, unusable

_TEXTS_AT_ONCE = 1024  # the library's encodings are many times the size of the arrays that we keep
_POSITIONS_FROM_ZERO = "bert", "distilbert", "electra"  # other families may keep two for the padding


@dataclass(frozen=True, slots=True)
class Frame:
    """What the encoder reads around a text: special tokens, and perhaps a question."""

    before: np.ndarray  # [pieces]
    after: np.ndarray  # [pieces]
    text_segment: int  # the token type of the text and what follows it
    question_start: int = 0  # in `before`
    text_position: int = 0  # of the text's first piece; at 0 it follows from the question's length
    is_shared: bool = False  # with one-way attention, under which a batch reads `before` only once

    def __len__(self) -> int:
        return len(self.before) + len(self.after)


class Tokenizer:
    def __init__(self, encoder: str, saved: bool = False) -> None:
        """In a folder that the lab `saved`, tokenizer.json is just what the model was trained with."""
        if saved:
            config = pretrained.read_saved(encoder, "config.json")
            self._source, self._backend = None, _read_backend(encoder)
            self._options = pretrained.read_saved(encoder, "tokenizer_config.json")
            unknown = self._options.get("unk_token")
        else:
            config = pretrained.load_config(encoder).to_dict()
            self._source = source = pretrained.load_tokenizer(encoder)
            self._backend, unknown = source.backend_tokenizer, source.unk_token
            if config["model_type"] == "camembert":
                self._backend = pretrained.with_thai_spaces(self._backend)
        reserved = 0 if config["model_type"] in _POSITIONS_FROM_ZERO else 2
        self.max_pieces: int = config.get("max_position_embeddings", 512) - reserved
        self._last_segment = max(1, config.get("type_vocab_size", 1)) - 1
        self._backend.no_truncation()
        self._backend.no_padding()
        # A literal [SEP] in a user's text is text. A sentencepiece vocabulary can still spell one out.
        self._backend.encode_special_tokens = True
        self._lone_probe, self._paired_probe = self._backend.encode("a"), self._backend.encode("a", "a")
        added = self._backend.get_added_tokens_decoder()
        self._without_specials = np.arange(max([self._backend.get_vocab_size(False), *added]) + 1)
        if isinstance(unknown, str):
            specials = [piece for piece, token in added.items() if token.special]
            self._without_specials[specials] = self._backend.token_to_id(unknown)

    def split(self, texts: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each text, its piece ids [pieces] and their offsets [pieces, 2]. Unseen marks are skipped."""
        split = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            shown = [VisibleText(text) for text in texts[start : start + _TEXTS_AT_ONCE]]
            encodings = self._backend.encode_batch([text.text for text in shown], add_special_tokens=False)
            for text, encoding in zip(shown, encodings, strict=True):
                offsets = np.array(text.restore(encoding.offsets), dtype=np.int64).reshape(-1, 2)
                split.append((self._without_specials[encoding.ids], offsets))
        return split

    def frame(self, question: np.ndarray | None = None, text_position: int = 0) -> Frame:
        """The frame of a lone text, or of one that follows this question's pieces."""
        probe = self._lone_probe if question is None else self._paired_probe
        ids = np.array(probe.ids)
        first, second = (
            [place for place, part in enumerate(probe.sequence_ids) if part == number] for number in (0, 1)
        )
        text = second or first
        before = ids[: text[0]]
        if question is not None:
            before = np.concatenate([before[: first[0]], question, before[first[-1] + 1 :]])
        segment = min(probe.type_ids[text[0]], self._last_segment)
        return Frame(before, ids[text[-1] + 1 :], segment, first[0], text_position)

    def spell(self, pieces: np.ndarray) -> list[str]:
        """A label for each piece. Those that hold parts of one character's bytes all show the character."""
        if not self._has_byte_pieces:
            return [self._backend.id_to_token(piece) for piece in pieces.tolist()]
        labels: list[str] = []
        for end in range(1, len(pieces) + 1):
            text = self._backend.decode(pieces[len(labels) : end].tolist(), skip_special_tokens=False)
            if not text.endswith("\ufffd") or end == len(pieces):
                labels += [text.replace(" ", "▁") or "▁"] * (end - len(labels))
        return labels

    @cached_property
    def _has_byte_pieces(self) -> bool:
        return "Byte" in repr(self._backend.decoder)  # ByteLevel, or ByteFallback in a sequence

    def save(self, folder: Path) -> None:
        if self._source is not None:
            self._source.save_pretrained(folder)
        else:
            write_text(folder / "tokenizer.json", self._backend.to_str())
            write_text(folder / "tokenizer_config.json", json.dumps(self._options, indent=2))


def _read_backend(folder: str) -> Any:
    try:
        return tokenizers.Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
    except Exception as error:  # the library raises nothing narrower
        raise unusable(folder, "its tokenizer.json is missing or damaged.") from error


get_tokenizer = pretrained.cached_by_encoder(Tokenizer)
get_saved_tokenizer = pretrained.cached_by_encoder(partial(Tokenizer, saved=True))


def count_pieces(encoder: str, texts: Sequence[str]) -> list[int]:
    """For planning, which needn't wait for transformers where the encoder's files spell its tokenizer out."""
    folder = folder_at_hand(encoder)
    is_spelt_out = all((folder / file).is_file() for file in ("tokenizer.json", "tokenizer_config.json"))
    if is_spelt_out and pretrained.read_saved(str(folder), "config.json").get("model_type") == "camembert":
        is_spelt_out = False  # it may be WangchanBERTa
    tokenizer = get_saved_tokenizer(str(folder)) if is_spelt_out else get_tokenizer(encoder)
    return [len(pieces) for pieces, _ in tokenizer.split(texts)]
