"""Readers and writers, and the table that lists them."""

from lab.corpus.formats import builtin
from lab.corpus.formats.common import ReadContext, Writing
from lab.corpus.formats.table import FORMATS, Sample, register_format

builtin.register()

__all__ = ["FORMATS", "ReadContext", "Sample", "Writing", "register_format"]
