"""The phrases from which a search builds one type's wording."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, RootModel

from lab.config import read_yaml, validate
from lab.corpus.tables import read_table
from lab.errors import LabError
from lab.questions.drafts import Draft, Part, Phrase
from lab.questions.settings import Wording
from lab.questions.subject import Subject, ask
from lab.questions.terms import count_examples, one_line

Source = Literal["glossary", "example", "component", "similar", "yours"]
FindSimilar = Callable[[Sequence[str]], Iterable[str]]  # words like the given ones, the nearest first

_MOST_OF_A_SOURCE = 20
_SIMILAR_WORDS = 12
_START_SIZES = 2, 5
_SENTENCE_ENDS = (".", "?", "!", "。", "？")


@dataclass(frozen=True)
class Material:
    offered: dict[Source, list[Phrase]]  # a text is listed once for each part in which it may stand
    starts: dict[str, Draft]  # the shipped templates that can be filled, by name

    def source_of(self, text: str) -> Source:
        """Of several, the first: a glossary's word is no quotation, though a mention has it too."""
        return next(
            source for source, phrases in self.offered.items() if any(text == own for _, own in phrases)
        )


def gather_material(subject: Subject, own_phrases: Sequence[str], find_similar: FindSimilar) -> Material:
    """From the glossary, the type's training mentions, words like those, and the user's own phrases."""
    entry, language = subject.entry, subject.language
    names = _as("name", [subject.name])
    synonyms = _as("name", entry.synonyms)
    clauses = _as("clause", entry.definition.removesuffix(".").split(", ") if entry.definition else ())
    examples, components = _listed(subject, "examples"), _listed(subject, "components")

    starts = {"definition": names + clauses} if clauses else {}
    starts["keyword"] = names
    if synonyms:
        starts |= {"synonyms": synonyms, "keyword_synonyms": names + synonyms}
    for field in "encyclopedia", "guideline":
        if text := getattr(entry, field):
            starts[field] = _as("sentence", [text])
    starts["filled"] = _as("sentence", [ask(replace(subject, wording=Wording(template="filled"))).text])
    sentences = [phrase for draft in starts.values() for phrase in draft if phrase.part == "sentence"]
    for template, terms in ("examples", examples), ("components", components):
        for n in _START_SIZES if terms else ():
            starts[f"{template}(n={n})"] = names + _as("term", terms[:n])
            if clauses:
                starts[f"definition_{template}(n={n})"] = names + clauses + _as("term", terms[:n])

    defining = [language.lemma(word) for word in language.content_words(entry.definition or "")]
    keywords = [subject.name, *entry.synonyms, *defining]
    known = {lemma for text in (*keywords, *examples, *components) for lemma in language.lemmas(text)}
    similar: list[str] = []
    for word in find_similar([subject.name, *entry.synonyms, *components]):
        if (lemma := language.lemma(word)) not in known and lemma not in similar:
            similar.append(lemma)
        if len(similar) == _SIMILAR_WORDS:
            break
    own_sentences = [text for text in own_phrases if text.endswith(_SENTENCE_ENDS)]
    own_parts = [text for text in own_phrases if text not in own_sentences]
    offered: dict[Source, Iterable[Phrase]] = {
        "glossary": (*_short(keywords), *clauses, *sentences),
        "example": _short(examples),
        "component": _short(components),
        "similar": _short(similar),
        "yours": (*_short(own_parts), *_as("clause", own_parts), *_as("sentence", own_sentences)),
    }
    return Material(
        {source: list(dict.fromkeys(phrases)) for source, phrases in offered.items() if phrases}, starts
    )


def _as(part: Part, texts: Iterable[str]) -> Draft:
    return tuple(Phrase(part, text) for text in texts)


def _short(texts: Sequence[str]) -> Draft:
    """A word or two may name the type, or stand in its list."""
    return _as("name", texts) + _as("term", texts)


def _listed(subject: Subject, template: str) -> list[str]:
    """The most frequent first."""
    if subject.tag not in count_examples(subject.sources.training):
        return []
    question = ask(replace(subject, wording=Wording(template=template, n=_MOST_OF_A_SOURCE)))
    return [term.text for term in question.terms]


class _PhrasesFile(RootModel[dict[str, list[str] | str]]):
    model_config = ConfigDict(coerce_numbers_to_str=True)


def read_phrases(path: Path) -> dict[str, list[str]]:
    """A user's phrases by type: YAML lists, or a table with the columns `type` and `phrase`."""
    phrases: dict[str, list[str]] = defaultdict(list)
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        for tag, texts in validate(_PhrasesFile, read_yaml(path), path).root.items():
            phrases[tag] = [texts] if isinstance(texts, str) else texts
    else:
        for _, row in read_table(path, ["phrase"]):
            phrases[row["type"]].append(row.get("phrase", ""))
    tidy = {tag: list(dict.fromkeys(filter(None, map(one_line, texts)))) for tag, texts in phrases.items()}
    if not any(tidy.values()):
        raise LabError(f"{path} lists no phrases.")
    return tidy
