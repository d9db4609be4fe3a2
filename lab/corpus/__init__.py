"""Reading, checking and writing corpora."""

from lab.corpus.corpus import Corpus
from lab.corpus.formats import register_format
from lab.corpus.loading import load_corpus
from lab.corpus.reading import read_corpus, read_predictions, stream_documents
from lab.corpus.writing import convert, write_documents

__all__ = [
    "Corpus",
    "convert",
    "load_corpus",
    "read_corpus",
    "read_predictions",
    "register_format",
    "stream_documents",
    "write_documents",
]
