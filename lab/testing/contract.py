"""The checks, each of a model that `train_tiny` has trained."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lab.config import override, validate
from lab.document import Document
from lab.models import settings_class
from lab.models.catalogue import build_model, load_saved_model
from lab.models.manifest import Manifest
from lab.models.model import Model
from lab.scoring import score
from lab.testing.tiny import CITIES, PEOPLE, QUESTIONS, build_bert, make_documents, parse

NESTED = make_documents(30, seed=0)
UNREACHABLE = parse("[PERSON Ту]154 из [CITY Казани] .", "plane")
TRAIN = [
    *NESTED,
    *(parse(f"[PERSON {who}] из [CITY {city}] , вчера .", who + city) for who in PEOPLE for city in CITIES),
    UNREACHABLE,
    *(parse("дождь " * count + "из [CITY Сочи]", f"long-{count}") for count in range(8, 24)),
]
_TRAINING = {"epochs": 70, "batch_size": 16, "learning_rate": 3e-3, "head_learning_rate": 5e-3, "dropout": 0}
_PICKLES = {".pkl", ".pickle", ".pt", ".pth", ".bin", ".joblib"}


def check_all(kind: str, settings: dict[str, Any] | None) -> None:
    with TemporaryDirectory() as encoder:
        model = train_tiny(kind, build_bert(Path(encoder)), settings)
        for check in CHECKS:
            check(model)


def train_tiny(kind: str, encoder: Path, settings: dict[str, Any] | None = None) -> Model:
    quick = {"encoder": str(encoder), "precision": "float32", "window_pieces": 24, "training": _TRAINING}
    values = {key: value for key, value in quick.items() if key in settings_class(kind).model_fields}
    values = override(values | {"kind": kind}, settings or {})
    manifest = validate(Manifest, {"settings": values, "language": "ru", "questions": QUESTIONS}, kind)
    model = build_model(manifest.settings, manifest.language, manifest.questions, "cpu")
    model.fit(TRAIN)
    return model


def found(model: Model, text: str, threshold: float | None = None) -> list[tuple[str, str]]:
    [document] = model.predict([text], threshold)
    return [(document.quote(mention), mention.type) for mention in document.mentions or ()]


def confidences(documents: Sequence[Document]) -> list[float]:
    return [mention.confidence or 0 for document in documents for mention in document.mentions or ()]


def it_memorises_every_mention_that_it_can_reach(model: Model) -> None:
    scores, unreachable = score(NESTED, model.predict(NESTED)), sum(model.out_of_reach(NESTED).values())
    assert scores.micro_precision == 100, f"Its precision on its training set is {scores.micro_precision}."
    assert scores.gold - scores.correct == unreachable, f"Its recall there is {scores.micro_recall}."
    assert all(0.5 <= confidence <= 1 for confidence in confidences(model.predict(TRAIN))), (
        "The confidence of a memorised mention must lie between 0.5 and 1."
    )


def an_unreachable_mention_costs_no_other(model: Model) -> None:
    answers = found(model, UNREACHABLE.text)
    assert ("Казани", "CITY") in answers, f"Beside a mention inside a word, it finds {answers}."
    assert ("Ту154", "PERSON") not in answers, "It has widened a mention to a word's borders."


def the_last_of_3000_words_is_found(model: Model) -> None:
    assert ("Сочи", "CITY") in found(model, "дождь " * 2998 + "из Сочи"), "It cuts a long text short."


def a_comma_stays_outside_after_training_on_spaced_tokens(model: Model) -> None:
    cities = [text for text, name in found(model, "Олег из Омска, вчера.") if name == "CITY"]
    assert cities == ["Омска"], f"Before a comma, it finds {cities}."


def at_any_threshold_spans_are_slices_of_the_text(model: Model) -> None:
    [document] = model.predict(["Олег идёт из Сочи, " * 30], threshold=1e-30)
    assert document.mentions, "It finds nothing at the lowest threshold."
    for mention in document.mentions:
        assert 0 <= mention.start < mention.end <= len(document.text), f"{mention} lies outside the text."
        assert document.quote(mention) == document.quote(mention).strip(), (
            f"{mention} has a space at an edge."
        )


def its_predictions_are_its_confident_candidates(model: Model) -> None:
    assert model.confident(model.candidates(TRAIN)) == model.predict(TRAIN), (
        "A lower threshold changes the confident mentions, so a run's scores wouldn't be its model's."
    )


def a_batch_equals_its_single_documents(model: Model) -> None:
    together, alone = model.predict(TRAIN), [model.predict([document])[0] for document in TRAIN]
    assert together == alone, "A text's mentions depend on the other texts."
    pairs = zip(confidences(together), confidences(alone), strict=True)
    assert all(math.isclose(*pair, abs_tol=1e-4) for pair in pairs), "So do its confidences."


def texts_with_no_words_get_no_mentions(model: Model) -> None:
    blank = [document.mentions for document in model.predict(["", " \n", "\u200b"])]
    assert (blank, model.predict([])) == ([()] * 3, []), f"In blank texts it finds {blank}."


def a_reloaded_model_predicts_the_same(model: Model) -> None:
    with TemporaryDirectory() as folder:
        model.save(Path(folder))
        before, after = model.predict(TRAIN), load_saved_model(Path(folder), "cpu").predict(TRAIN)
        pickles = [file.name for file in Path(folder).rglob("*") if file.suffix in _PICKLES]
    assert (after, confidences(after)) == (before, confidences(before)), "Saving and loading changes it."
    assert not pickles, f"Loading a pickle runs code. Store {pickles} as JSON or safetensors."


CHECKS: tuple[Callable[[Model], None], ...] = (
    it_memorises_every_mention_that_it_can_reach,
    an_unreachable_mention_costs_no_other,
    the_last_of_3000_words_is_found,
    a_comma_stays_outside_after_training_on_spaced_tokens,
    at_any_threshold_spans_are_slices_of_the_text,
    its_predictions_are_its_confident_candidates,
    a_batch_equals_its_single_documents,
    texts_with_no_words_get_no_mentions,
    a_reloaded_model_predicts_the_same,
)
