"""Bounds far above real corpora. A file past them is a mistake, and would take the machine down."""

from pathlib import Path

from lab.corpus.layers import in_layers
from lab.document import Document
from lab.errors import LabError

MAX_FILE_BYTES = 2**30
MAX_CHARACTERS = 10_000_000  # in a document
MAX_DEPTH = 100  # mentions over one character


def check_file(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise LabError(
            f"{path} has {size:,} bytes, and the limit for a file is {MAX_FILE_BYTES:,}. "
            "Cut it into parts such as train-1 and train-2."
        )


def check_document(document: Document, path: Path) -> None:
    for mention in document.mentions or ():
        if (
            not 0 <= mention.start < mention.end <= len(document.text)
        ):  # a plugin's reader may not have looked
            raise LabError(f"{path}: in document '{document.id}', {mention} is outside the text.")
    if len(document.text) > MAX_CHARACTERS:
        raise LabError(
            f"{path}: document '{document.id}' has {len(document.text):,} characters, and the limit is "
            f"{MAX_CHARACTERS:,}. Cut it into several."
        )
    if document.mentions and len(document.mentions) > MAX_DEPTH:
        for layer, mention in in_layers(document.mentions):
            if layer == MAX_DEPTH:
                raise LabError(
                    f"{path}: document '{document.id}' nests mentions past the limit of {MAX_DEPTH} deep, "
                    f"at character {mention.start}. Check the offsets."
                )
