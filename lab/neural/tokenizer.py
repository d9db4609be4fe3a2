"""Text to pieces with character offsets, and the special tokens around them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lab.neural import pretrained

_TEXTS_AT_ONCE = 1024  # the library's encodings are many times the size of the arrays that we keep


@dataclass(frozen=True, slots=True)
class Frame:
    """What the encoder reads around a text: special tokens, and perhaps a question."""

    before: np.ndarray  # [pieces]
    after: np.ndarray  # [pieces]
    text_segment: int  # the token type of the text and what follows it

    def __len__(self) -> int:
        return len(self.before) + len(self.after)


class Tokenizer:
    def __init__(self, encoder: str) -> None:
        config = pretrained.load_config(encoder)
        self.max_pieces: int = config.max_position_embeddings - pretrained.first_position(config)
        self._segments = getattr(config, "type_vocab_size", 1)
        self._source = pretrained.load_tokenizer(encoder)
        self._backend = self._source.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        # A literal [SEP] in a user's text is text. A sentencepiece vocabulary can still spell one out.
        self._backend.encode_special_tokens = True
        self._without_specials = np.arange(len(self._source))
        self._without_specials[self._source.all_special_ids] = self._source.unk_token_id

    def split(self, texts: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each text, its piece ids [pieces] and their character offsets [pieces, 2]."""
        return [
            (self._without_specials[each.ids], np.array(each.offsets, dtype=np.int64).reshape(-1, 2))
            for at in range(0, len(texts), _TEXTS_AT_ONCE)
            for each in self._backend.encode_batch(texts[at : at + _TEXTS_AT_ONCE], add_special_tokens=False)
        ]

    def frame(self, question: np.ndarray | None = None) -> Frame:
        """The frame of a lone text, or of one that follows this question's pieces."""
        probe = self._backend.encode("a") if question is None else self._backend.encode("a", "a")
        ids = np.array(probe.ids)
        places = [[at for at, part in enumerate(probe.sequence_ids) if part == number] for number in (0, 1)]
        text = places[1] or places[0]
        before = ids[: text[0]]
        if question is not None:
            before = np.concatenate([before[: places[0][0]], question, before[places[0][-1] + 1 :]])
        return Frame(before, ids[text[-1] + 1 :], min(probe.type_ids[text[0]], self._segments - 1))

    def spell(self, pieces: np.ndarray) -> list[str]:
        return [self._backend.id_to_token(piece) for piece in pieces.tolist()]

    def save(self, folder: Path) -> None:
        self._source.save_pretrained(folder)


get_tokenizer = pretrained.cached_by_encoder(Tokenizer)
