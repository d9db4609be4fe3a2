"""Whether a run's settings fit its corpus and one another."""

from collections.abc import Iterable

from lab.corpus import Corpus
from lab.corpus.corpus import types_in
from lab.document import annotated
from lab.errors import LabError
from lab.language import get_language
from lab.models.baselines.settings import SodnerSettings
from lab.models.settings import CommonSettings, JointSettings, NeuralSettings, ReaderSettings, TypeGroup
from lab.neural.settings import TrainingSettings
from lab.runs.settings import RunSettings


def training_of(model: CommonSettings) -> TrainingSettings:
    return model.training if isinstance(model, NeuralSettings) else TrainingSettings()


def in_group(types: Iterable[str], corpus: Corpus, group: TypeGroup) -> list[str]:
    return [
        each for each in types if group == "all" or (each in corpus.few_shot_types) == (group == "few_shot")
    ]


def check_groups(settings: RunSettings, corpus: Corpus) -> None:
    """Every group of types that a setting speaks of must be there."""
    model, dev_types = settings.model, types_in(corpus.split("dev"))
    has_trunk = isinstance(model, ReaderSettings) and model.trunk
    needs: list[tuple[object, str, TypeGroup]] = [
        (has_trunk, "model.trunk", "few_shot"),
        (has_trunk, "model.trunk", "frequent"),
        (model.types, f"model.types: {model.types}", model.asked),
        (model.tune_thresholds == "few_shot", "model.tune_thresholds: few_shot", "few_shot"),
        (training_of(model).replaced_copies, "model.training.replaced_copies", "few_shot"),
    ]
    for is_set, setting, group in needs:
        if is_set and not in_group(dev_types.intersection(corpus.types), corpus, group):
            raise LabError(
                f"{setting} needs {group.replace('_', '-')} types that occur in train and dev. "
                "Name the few-shot ones in data.few_shot_types; the others are the frequent ones."
            )
    if isinstance(model, NeuralSettings) and model.context and settings.data.shots:
        raise LabError("model.context: joined can't go with data.shots, which cuts train into sentences.")
    if isinstance(model, NeuralSettings) and model.context and corpus.language:
        language = get_language(corpus.language)
        if not any(len(language.sentences(each.text)) > 1 for each in corpus.split("train")):
            raise LabError(
                "model.context: joined has no effect: each document of train is a single sentence."
            )
    scored = in_group(dev_types, corpus, model.asked)
    if settings.objective == "few_shot_macro_f1" and not in_group(scored, corpus, "few_shot"):
        raise LabError(
            "objective: few_shot_macro_f1 needs few-shot types that occur in dev and are asked. "
            "Name them in data.few_shot_types, or choose macro_f1."
        )
    if settings.objective == "general_macro_f1" and not in_group(scored, corpus, "frequent"):
        raise LabError(
            "objective: general_macro_f1 needs a type in dev that is asked and is not a few-shot one."
        )
    if settings.score_test and not annotated(corpus.splits.get("test", ())):
        raise LabError(f"score_test is on, but {settings.data.path} has no labelled test split.")


def check_effects(model: CommonSettings, unasked: set[str]) -> None:
    """A search over a setting that does nothing would report that it makes no difference."""
    training, is_frequent = training_of(model), model.asked == "frequent"
    if isinstance(model, SodnerSettings) and model.parses and training.replaced_copies:
        raise LabError(
            "model.training.replaced_copies writes new sentences, which model.parses can't hold. "
            "Leave out one of the two."
        )
    has_trunk = isinstance(model, ReaderSettings) and model.trunk
    samples_its_own_way = (
        isinstance(model, JointSettings) and model.unanswerable != JointSettings().unanswerable
    )
    no_few_shot = "no few-shot type is asked"
    ignored: list[tuple[object, str, str]] = [
        (
            (has_trunk or training.negatives) and training.rare_repeats != TrainingSettings().rare_repeats,
            "training.rare_repeats",
            "with training.negatives, which an adapted run always has, an epoch reads each answer once",
        ),
        (
            samples_its_own_way and training.negatives and not has_trunk,
            "unanswerable",
            "training.negatives takes its place",
        ),
        (
            training.train_embeddings and training.frozen_layers,
            "training.train_embeddings",
            "training.frozen_layers freezes the embeddings too",
        ),
        (is_frequent and training.replaced_copies, "training.replaced_copies", no_few_shot),
        (is_frequent and model.tune_thresholds == "few_shot", "tune_thresholds: few_shot", no_few_shot),
    ]
    only_asked = f"only the {model.asked.replace('_', '-')} types are asked"
    for group in "overrides", "per_type":
        named = getattr(model.questions, group) if isinstance(model, ReaderSettings) else ()
        ignored += [(tag in unasked, f"questions.{group}.{tag}", only_asked) for tag in named]
    for is_ignored, setting, cause in ignored:
        if is_ignored:
            raise LabError(f"model.{setting} has no effect: {cause}. Leave it out of this run.")
