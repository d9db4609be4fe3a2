"""The language, the display names and the width in which a table or figure is made."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from lab.config import read_yaml
from lab.files import RESOURCES
from lab.report.words import capitalised, score_name

Language = Literal["en", "ru"]
Width = Literal["column", "page"]

COLUMN, PAGE = 7.7 / 2.54, 16 / 2.54  # in inches, as in ACL's two-column style


@dataclass(frozen=True)
class Style:
    language: Language = "en"
    width: Width | None = None  # None leaves it to the content
    names: Mapping[str, str] = field(default_factory=dict)  # a user's own, for any label, type or heading

    def inches(self, usual: float) -> float:
        return {None: usual, "column": COLUMN, "page": PAGE}[self.width]

    def say(self, phrase: str, **values: object) -> str:
        """One of the lab's phrases in this language, with its `{places}` filled."""
        text = self.name(phrase)
        return text.format(**values) if values else text

    def name(self, text: str) -> str:
        """The user's name for a text, and the translation of that where the lab has one."""
        text = self.names.get(text, text)
        return _phrases(self.language).get(text, text)

    def setting(self, label: str) -> str:
        """A trial's label, renamed as a whole or else part by part. A template needs no `template=`."""
        variant, colon, values = label.partition(": ")
        if colon and "=" not in variant and not self._has_name(label):
            return f"{self.setting(variant)}: {self.setting(values)}"
        if (marked := re.fullmatch(r"(.+) \((control|diagnostic|quoted)\)", label)) and not self._has_name(
            label
        ):
            return f"{self.setting(marked[1])} ({self.say(marked[2])})"
        parts = [label] if self._has_name(label) else label.split(", ")
        return ", ".join(self.name(part if part in self.names else plain_label(part)) for part in parts)

    def quoted(self, label: str) -> str:
        """For a sentence, where a label's own commas would confuse."""
        return ("«{}»" if self.language == "ru" else "“{}”").format(self.setting(label))

    def _has_name(self, label: str) -> bool:
        return label in self.names or plain_label(label) in self.names

    def score(self, metric: str, split: str | None = None) -> str:
        """`Dev macro F1`, for an axis or a title."""
        name = self.say(score_name(metric))
        return capitalised(self.say("{split} {score}", split=split, score=name) if split else name)


PLAIN = Style()


def plain_label(label: str) -> str:
    return re.sub(r"(?:^|(?<=[:,] ))template=", "", label)


@cache
def _phrases(language: Language) -> dict[str, str]:
    return {} if language == "en" else read_yaml(RESOURCES / "report" / f"{language}.yaml")
