"""`lab score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lab.cli.common import JsonOption, LanguageOption, print_json, print_note, print_table
from lab.cli.data import ReadOption, parse_read

if TYPE_CHECKING:
    from lab.scoring import Scores

_AVERAGES = {
    "micro": "micro",
    "macro": "macro, all types",
    "general_macro": "macro, general",
    "few_shot_macro": "macro, few-shot",
}


def score(
    gold: Annotated[Path, typer.Argument(help="The labelled corpus.")],
    predictions: Annotated[Path, typer.Argument(help="Predictions in any format, or a RuNNE submission.")],
    split: Annotated[str | None, typer.Option(help="The split to score, where the gold has several.")] = None,
    few_shot: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPE", help="A few-shot type, in place of the corpus's own. Repeatable."),
    ] = None,
    coarse: Annotated[
        str | None, typer.Option(metavar="GLOSSARY", help="Score the coarse classes of this glossary.")
    ] = None,
    language: LanguageOption = None,  # taken by every command that reads a corpus; scores don't depend on it
    read: ReadOption = None,
    read_predictions: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="The same for the predictions, as --read is for the gold."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Score predictions by exact match, in percent."""
    from lab.questions.glossary import load_glossary
    from lab.scoring import MEASURES
    from lab.scoring.files import cautions, score_files

    groups = load_glossary(coarse).groups() if coarse else None
    scores = score_files(
        gold,
        predictions,
        split,
        few_shot or None,
        groups,
        print_note,
        read_gold=parse_read(read),
        read_predicted=parse_read(read_predictions),
    )
    for note in cautions(scores):
        print_note(note)
    if as_json:
        print_json(scores.model_dump())
        return
    print_type_scores(scores)
    measures = (*MEASURES, *_ranked_measures(scores))
    print_table(
        ("Average", "F1", "Precision", "Recall", *map(str.upper, _ranked_measures(scores))),
        [
            (label, *(getattr(scores, f"{name}_{measure}", None) for measure in measures))
            for name, label in _AVERAGES.items()
        ],
    )
    if scores.custom:
        print_table(("Metric", "Value"), scores.custom.items())


def print_type_scores(scores: "Scores") -> None:
    columns = ("f1", "precision", "recall", *_ranked_measures(scores), "gold", "predicted", "correct")
    print_table(
        ("Type", *("AP" if column == "ap" else column.capitalize() for column in columns)),
        [(name, *(getattr(row, column) for column in columns)) for name, row in scores.types.items()],
    )


def _ranked_measures(scores: "Scores") -> tuple[str, ...]:
    """Average precision needs a confidence for every prediction."""
    return () if scores.macro_ap is None else ("ap",)
