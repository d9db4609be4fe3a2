"""Teaching a trained reader new types from a few examples."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lab.corpus import Corpus, read_corpus
from lab.corpus.corpus import mentions_in, types_in
from lab.corpus.quality.checks import check_spelling
from lab.document import Document, annotated, with_types
from lab.errors import LabError, suggest
from lab.models.manifest import Manifest
from lab.models.parts import known_questions, sources_of
from lab.models.run_files import find_model
from lab.progress import OnNote, Progress, silent
from lab.runs.api import check_reader
from lab.runs.card import add_to_card
from lab.runs.export import new_model_folder


def teach(
    model: Path | str,
    examples: Path | str | Iterable[Document],
    out: Path | str,
    definitions: Mapping[str, str] | Sequence[str] = (),
    types: Iterable[str] | None = None,
    glossary: Path | str | None = None,
    seed: int = 1,
    device: str = "auto",
    progress: Progress = silent,
    on_note: OnNote = warnings.warn,
    **reading: Any,
) -> Path:
    """Write to `out` a model that also knows the examples' new types. Its other answers stay as they are.

    `definitions` are a mapping or `TYPE=TEXT` strings, and a lone new type's needs no name.
    `types` may name known ones, to teach anew.
    """
    check_reader(sources_of(find_model(Path(model)))[0], model)
    corpus = _read_examples(examples, Manifest.read(Path(model)).language, reading, on_note)
    known = known_questions(find_model(Path(model)))
    taught = _choose_types(corpus, known, [types] if isinstance(types, str) else types, on_note)
    defined = _by_type(definitions or (), taught)
    corpus = replace(
        corpus, few_shot_types=tuple(taught), glossary=str(glossary) if glossary else corpus.glossary
    )
    documents = with_types(corpus.split("train"), taught)
    with new_model_folder(Path(model), Path(out)) as new:
        from lab.models.copying import add_part, next_part
        from lab.models.teaching import taught_reader

        reader = taught_reader(new, corpus, taught, defined, seed, device, progress)
        if causes := reader.out_of_reach(documents):
            counts = ", ".join(f"{count} {cause}" for cause, count in causes.items())
            on_note(f"Examples that are out of the model's reach: {counts}.")
        reader.save(part := next_part(new))
        add_part(new)
        add_to_card(new, part, Counter(mention.type for mention in mentions_in(documents)))
    return Path(out)


def _read_examples(
    examples: Path | str | Iterable[Document], language: str, reading: Mapping[str, Any], on_note: OnNote
) -> Corpus:
    """With the labelled documents as train. Of a corpus that has splits, only train is read."""
    if not isinstance(examples, Path | str):
        given = [examples] if isinstance(examples, Document) else list(examples)
        if not all(isinstance(example, Document) for example in given):
            raise LabError("Give the examples as the path of a labelled file, or as Documents with mentions.")
        return Corpus({"train": tuple(annotated(given))}, language)
    corpus = read_corpus(examples, **{"language": language, "scored": (), **reading})
    for note in corpus.notes:
        on_note(note)
    documents = corpus.split("train" if len(corpus.splits) > 1 else next(iter(corpus.splits)))
    return replace(corpus, splits={"train": tuple(annotated(documents))})


def _choose_types(
    corpus: Corpus, known: Collection[str], named: Iterable[str] | None, on_note: OnNote
) -> list[str]:
    if not (labelled := types_in(corpus.split("train"))):
        raise LabError("The examples have no labelled mention. Mark a few of each new type.")
    check_spelling({"the model": set(known), "the examples": labelled})
    if chosen := sorted(set(named or ())):
        for name in (name for name in chosen if name not in labelled):
            raise LabError(f"The examples have no mention of the type '{name}'. {suggest(name, labelled)}")
        return chosen
    familiar = ", ".join(sorted(labelled.intersection(known)))
    if labelled.issubset(known):
        raise LabError(f"The model already knows {familiar}. To teach a type anew, name it: --type TYPE")
    if familiar:
        on_note(f"The model already knows {familiar}, and answers as before for those.")
    return sorted(labelled.difference(known))


def _by_type(definitions: Mapping[str, str] | Sequence[str], types: list[str]) -> Mapping[str, str]:
    if not isinstance(definitions, Mapping):
        definitions = _parse([definitions] if isinstance(definitions, str) else definitions, types)
    for name, text in definitions.items():
        if name not in types:
            raise LabError(
                f"There is a definition of '{name}', which isn't being taught. {suggest(name, types)}"
            )
        if not text.strip():
            raise LabError(f"The definition of '{name}' is empty.")
    return definitions


def _parse(arguments: Sequence[str], types: list[str]) -> dict[str, str]:
    definitions = {}
    for argument in arguments:
        name, equals, text = (part.strip() for part in argument.partition("="))
        if not equals or (name not in types and len(name.split()) != 1):
            if len(types) > 1:
                raise LabError(f"Say which of {', '.join(types)} '{argument}' defines: TYPE=DEFINITION.")
            name, text = types[0], argument
        if name in definitions:
            raise LabError(f"'{name}' is defined twice.")
        definitions[name] = text
    return definitions
