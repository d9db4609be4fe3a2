"""Labels that are likely to be wrong, found as in the Thai N-NER paper's verification (section 3.4)."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from lab.corpus.corpus import Corpus
from lab.corpus.quality.findings import Finding, finding, labelled_documents, quoted
from lab.corpus.tables import read_table
from lab.document import Document, Span
from lab.errors import LabError, suggest
from lab.language import UNKNOWN, Language, get_language

_Name = tuple[str, ...]  # lemmas


def inconsistent_labels(corpus: Corpus) -> list[Finding]:
    """Each string's rarer labels. Those outnumbered the most come first."""
    places: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, document, _ in labelled_documents(corpus):
        for spans, types in _types_by_place(document).items():
            string = " ".join(word for start, end in spans for word in document.text[start:end].split())
            places[string]["+".join(types)].append(f"{name} at {spans[0][0]}-{spans[-1][1]}")
    ranked = []
    for string, by_label in places.items():
        (usual, most), *others = Counter({label: len(at) for label, at in by_label.items()}).most_common()
        for label, count in others:
            case = f"{quoted(string)} is {usual} ({most}), but {label} ({count}) in {by_label[label][0]}"
            ranked.append((count / most, case))
    return finding("inconsistent", "Strings labelled in more than one way", (c for _, c in sorted(ranked)))


def gazetteer_disagreements(corpus: Corpus, path: Path) -> list[Finding]:
    """Listed names, in any inflection, that have another type or no label."""
    language = get_language(corpus.language or UNKNOWN)
    gazetteer = _read_gazetteer(path, corpus, language)
    prefixes = {name[:length] for name in gazetteer for length in range(1, len(name) + 1)}
    mistyped, unlabelled = [], []
    for name, document, _ in labelled_documents(corpus):
        labels = _types_by_place(document)
        for (start, end), listed in _occurrences(document.text, gazetteer, prefixes, language):
            case = (
                f"{name}: {quoted(document.text[start:end])} at {start}-{end} is listed as {'/'.join(listed)}"
            )
            if not (types := labels.get(((start, end),))):
                unlabelled.append(case)
            elif {*types}.isdisjoint(listed):
                mistyped.append(f"{case}, but labelled {'+'.join(types)}")
    return [
        *finding("gazetteer_type", "Mentions whose type differs from the gazetteer's", mistyped),
        *finding("gazetteer_unlabelled", "Names in the gazetteer that have no label", unlabelled),
    ]


def _types_by_place(document: Document) -> dict[tuple[Span, ...], list[str]]:
    types = defaultdict(list)
    for mention in document.mentions or ():
        types[mention.spans].append(mention.type)
    return types


def _read_gazetteer(path: Path, corpus: Corpus, language: Language) -> dict[_Name, list[str]]:
    gazetteer: dict[_Name, set[str]] = defaultdict(set)
    for line, row in read_table(path, ["name"]):
        if not (name := language.lemmas(row.get("name", ""))):
            raise LabError(f"{path}, line {line}: the name is empty.")
        if row["type"] not in corpus.all_types:
            hint = suggest(row["type"], corpus.all_types)
            raise LabError(f"{path}, line {line}: the corpus has no type '{row['type']}'. {hint}")
        gazetteer[name].add(row["type"])
    if not gazetteer:
        raise LabError(f"The gazetteer {path} lists no names.")
    return {name: sorted(types) for name, types in gazetteer.items()}


def _occurrences(
    text: str, gazetteer: dict[_Name, list[str]], prefixes: set[_Name], language: Language
) -> Iterator[tuple[Span, list[str]]]:
    words, lemmas = language.words(text), language.lemmas(text)
    for first in range(len(words)):
        end = first + 1
        while end <= len(words) and (name := lemmas[first:end]) in prefixes:
            if name in gazetteer:
                yield (words[first][0], words[end - 1][1]), gazetteer[name]
            end += 1
