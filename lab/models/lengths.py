"""Whether questions fit the encoder. None is ever cut."""

from collections.abc import Mapping, Sequence

import numpy as np

from lab.errors import LabError
from lab.models.reader_settings import ReaderSettings
from lab.neural.tokenizer import Frame, Tokenizer


def check_lengths(
    types: Sequence[str],
    questions: Sequence[np.ndarray],
    frames: Sequence[Frame],
    tokenizer: Tokenizer,
    settings: ReaderSettings,
) -> None:
    limit, window = settings.max_question_pieces, settings.window_pieces
    for name, pieces in zip(types, questions, strict=True):
        if len(pieces) > limit:
            raise LabError(
                f"The question for {name} has {len(pieces)} pieces, over the limit of {limit}. "
                "Shorten it, or raise model.max_question_pieces."
            )
    name, longest = max(zip(types, map(len, questions), strict=True), key=lambda pair: pair[1])
    needed = max(window + max(map(len, frames)), longest + len(tokenizer.frame()))
    if needed > tokenizer.max_pieces:
        raise LabError(
            f"The encoder reads {tokenizer.max_pieces} pieces at most. A window of {window} and "
            f"the question for {name}, of {longest}, need {needed}. "
            "Lower model.window_pieces, or shorten the question."
        )
    if (start := frames[0].text_position) + window + len(frames[0].after) > tokenizer.max_pieces:
        raise LabError(
            f"The encoder has {tokenizer.max_pieces} positions, too few for a window of {window} that starts "
            f"at {start}. Lower model.text_position or model.window_pieces."
        )


def split_wordings(
    wordings: Mapping[str, Sequence[str]],
    types: Sequence[str],
    tokenizer: Tokenizer,
    settings: ReaderSettings,
) -> list[list[np.ndarray]]:
    """For each type, the pieces of those of its wordings that fit."""
    specials = len(tokenizer.frame(np.zeros(0, dtype=np.int64)))
    limit = min(settings.max_question_pieces, tokenizer.max_pieces - settings.window_pieces - specials)
    fitting = []
    for name in types:
        fitting.append([pieces for pieces, _ in tokenizer.split(wordings[name]) if len(pieces) <= limit])
        if not fitting[-1]:
            raise LabError(f"No wording of {name} fits in {limit} pieces. Raise model.max_question_pieces.")
    return fitting
