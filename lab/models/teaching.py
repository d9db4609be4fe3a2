"""Adapting a saved reader to new types from a few labelled texts alone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab.corpus import Corpus
from lab.corpus.corpus import mentions_in
from lab.corpus.settings import DataSettings
from lab.errors import LabError
from lab.models.kinds import MODELS
from lab.models.manifest import Manifest
from lab.models.neural_settings import TrunkSettings
from lab.models.reader import Reader
from lab.models.reader_settings import ReaderSettings
from lab.models.task import Task
from lab.neural.settings import TrainingSettings
from lab.progress import Progress
from lab.questions import QuestionSettings, Wording, build_questions
from lab.questions.glossary import load_glossary
from lab.questions.templates import fill_slots
from lab.questions.terms import one_line

TRAINING = TrainingSettings(dropout=0, frozen_layers="third", replaced_copies=3)


def taught_reader(
    base: Path,
    examples: Corpus,
    types: Sequence[str],
    definitions: Mapping[str, str],
    seed: int,
    device: str,
    progress: Progress,
) -> Reader:
    """It answers only `types`, and saves only its differences from the reader in `base`."""
    manifest = Manifest.read(base)
    assert isinstance(manifest.settings, ReaderSettings)
    # What a trunk lacks is what this reader must not inherit.
    plain = manifest.settings.model_copy(update={"trunk": TrunkSettings()}).trunk_model()
    settings = plain.model_copy(
        update={
            "trunk": TrunkSettings(),
            "start_from": None,
            "redraw_questions": False,
            "types": tuple(types),
            "questions": _questions(examples, types, definitions, manifest.language),
            "training": TRAINING,
        }
    )
    task = Task(DataSettings(path=base), examples, manifest.language, tuple(types), frozenset(types), seed)
    reader = MODELS[settings.kind].model(settings, task.language, settings.questions_for(task), device, base)
    assert isinstance(reader, Reader)
    misses = reader.misses(task.labelled("train"))
    given = Counter(mention.type for mention in mentions_in(task.labelled("train")))
    for name in given.keys() - (given - Counter(miss.type for miss in misses)).keys():
        causes = ", or ".join(sorted({miss.cause for miss in misses if miss.type == name}))
        raise LabError(f"No example of {name} can be learnt: each is {causes}.")
    reader.adapt_from(base, run="base")
    reader.fit(reader.labelled_documents(task), seed=seed, progress=progress)
    return reader


def _questions(
    examples: Corpus, types: Sequence[str], definitions: Mapping[str, str], language: str
) -> QuestionSettings:
    """A type is asked by its definition, given or in the glossary, and otherwise by its commonest words."""
    glossary = load_glossary(examples.glossary) if examples.glossary else None
    defined = [name for name in types if glossary and glossary.entry(name).definition]
    names = build_questions(examples, QuestionSettings(template="keyword"), types)
    pattern = Wording(template="definition").pattern(language)
    return QuestionSettings(
        per_type={name: {"template": "definition"} for name in defined},
        overrides={
            name: fill_slots(pattern, {"name": names[name], "definition": one_line(text).removesuffix(".")})
            for name, text in definitions.items()
        },
    )
