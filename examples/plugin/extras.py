"""A slot, a metric, a format and a report section, as a plugin: lab --plugin extras.py COMMAND ..."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import lab
from lab import Document, Mention
from lab.corpus.formats.common import ReadContext
from lab.questions import Subject
from lab.report.context import Report
from lab.report.section import ReportItem, Section
from lab.report.table import Table

_BRACKETED = re.compile(r"\[([^\[\]|]+)\|(\w+)\]")


@lab.register_slot("longest")
def longest(subject: Subject) -> str:
    """For a template such as "{name}: {longest}"."""
    return max(subject.mentions, key=len)


@lab.register_metric("sentence_accuracy")
def sentence_accuracy(gold: Sequence[Document], predicted: Sequence[Document]) -> float:
    """The percentage of texts with no mistake at all."""
    right = sum(truth.mentions == found.mentions for truth, found in zip(gold, predicted, strict=True))
    return 100 * right / len(gold)


@lab.register_format("brackets", [".brackets"])
def read_brackets(path: Path, reading: ReadContext) -> Iterator[Document]:
    """A text on each line, as in `The mayor of [Tula|CITY] left.`"""
    for line in filter(str.strip, path.read_text(encoding="utf-8-sig").splitlines()):
        text, *rest = _BRACKETED.split(line)
        mentions = []
        for words, type, following in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            mentions.append(Mention(len(text), len(text) + len(words), type))
            text += words + following
        yield Document(str(next(reading.positions)), text, tuple(mentions))


@lab.register_section("Cost")
def cost(report: Report, section: Section) -> None:
    section.gist = "how long each setting trained"
    table = Table(["Setting", "Seconds"], [[report.name(trial), trial.seconds] for trial in report.trials])
    section.add(ReportItem("cost", table, "Training time, summed over the seeds."))
