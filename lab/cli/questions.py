"""`lab questions`: see what templates ask before training with them."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from lab.cli.common import JsonOption, LanguageOption, print_json, print_note, print_table, printable
from lab.cli.data import ReadOption, parse_read
from lab.cli.wordings import search
from lab.config import validate
from lab.corpus import load_corpus
from lab.corpus.settings import DataSettings
from lab.corpus.splits import UNSPLIT
from lab.questions import Question, QuestionSettings, Term, explain_questions

_DEFAULTS = QuestionSettings()
_MOST_LISTED = 5

ByTemplate = Mapping[str, Mapping[str, Question]]


class _ShowByDefault(TyperGroup):
    """`lab questions CORPUS` is `lab questions show CORPUS`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_named = not args or args[0] in (*self.commands, "--help")
        return super().parse_args(ctx, args if is_named else ["show", *args])


app = typer.Typer(
    cls=_ShowByDefault,
    help="See what templates ask, or search for better wordings. `lab questions CORPUS` is short for `show`.",
    no_args_is_help=True,
)


@app.command("show")
def questions(
    corpus: Annotated[Path, typer.Argument(help="A corpus file or folder.")],
    template: Annotated[
        list[str] | None,
        typer.Option(
            help="A template's name, or your own text with slots such as {name}. Repeat it to compare.",
            show_default=_DEFAULTS.template_name,
        ),
    ] = None,
    n: Annotated[int, typer.Option("--n", help="How many examples or components to list.")] = _DEFAULTS.n,
    sentences: Annotated[int, typer.Option(help="How many sentences to quote.")] = _DEFAULTS.sentences,
    selection: Annotated[
        str, typer.Option(help="frequency, distinctiveness, diversity, random or weighted.")
    ] = _DEFAULTS.selection,
    seed: Annotated[int, typer.Option(help="Seeds a random or weighted selection.")] = _DEFAULTS.seed,
    stop_words: Annotated[str, typer.Option(help="drop or keep, in components.")] = _DEFAULTS.stop_words,
    lemmatise: Annotated[bool, typer.Option(help="Count components by lemma.")] = _DEFAULTS.lemmatise,
    label: Annotated[str, typer.Option(help="Call a type by its name or by its tag.")] = _DEFAULTS.label,
    types: Annotated[
        list[str] | None, typer.Option("--type", help="Show only this type. Repeatable.")
    ] = None,
    glossary: Annotated[
        str | None, typer.Option(help="A shipped glossary such as nerel, or a YAML, CSV or Excel file.")
    ] = None,
    encoder: Annotated[str | None, typer.Option(help="Give lengths in this encoder's pieces too.")] = None,
    language: LanguageOption = None,
    read: ReadOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show each type's question and where its terms come from, or several templates side by side."""
    shared = {
        "n": n,
        "sentences": sentences,
        "selection": selection,
        "seed": seed,
        "stop_words": stop_words,
        "lemmatise": lemmatise,
        "label": label,
    }
    settings = {
        name: validate(QuestionSettings, {"template": name, **shared}, "lab questions")
        for name in template or [_DEFAULTS.template_name]
    }
    described = {"path": corpus, "language": language, "glossary": glossary}
    data = validate(DataSettings, described | parse_read(read), "lab questions")
    loaded = load_corpus(data, make_splits=False)
    explained = {
        name: explain_questions(loaded, wording, types or None) for name, wording in settings.items()
    }
    for note in loaded.notes:
        print_note(note)
    if UNSPLIT in loaded.splits:
        print_note("The corpus has no splits and is used whole. A run uses only the part that it trains on.")
    if as_json:
        texts = {
            name: {tag: question.text for tag, question in asked.items()} for name, asked in explained.items()
        }
        print_json(texts if len(texts) > 1 else next(iter(texts.values())))
    else:
        _show(explained, encoder)


app.command()(search)


def _show(explained: ByTemplate, encoder: str | None) -> None:
    asked = [question for by_type in explained.values() for question in by_type.values()]
    lengths = _measure([question.text for question in asked], encoder)
    if len(explained) > 1:
        _show_side_by_side(explained, lengths)
    else:
        _show_terms(*explained.values())
    _show_summary(explained, lengths)
    if any(term.tied for question in asked for term in question.terms):
        typer.echo("[tie] Terms that rank equally are taken in Unicode order.")


def _measure(texts: list[str], encoder: str | None) -> dict[str, dict[str, int]]:
    """By unit, each text's length."""
    lengths = {"characters": {text: len(text) for text in texts}}
    if encoder:
        from lab.neural.tokenizer import get_tokenizer

        pieces = get_tokenizer(encoder).split(texts)
        lengths["pieces"] = {text: len(ids) for text, (ids, _) in zip(texts, pieces, strict=True)}
    return lengths


def _show_terms(by_type: Mapping[str, Question]) -> None:
    for tag, question in by_type.items():
        typer.echo(printable(f"{tag}: {question.text}"))
        for term in question.terms:
            typer.echo(printable(f"    {_describe(term)}"))


def _show_side_by_side(explained: ByTemplate, lengths: Mapping[str, Mapping[str, int]]) -> None:
    rows = []
    for tag in next(iter(explained.values())):
        for name, by_type in explained.items():
            question = by_type[tag]
            sizes = [length[question.text] for length in lengths.values()]
            ties = _shorten([term.text for term in question.terms if term.tied])
            rows.append([tag, name, *sizes, question.text, ties or None])
    print_table(["type", "template", *lengths, "question", "ties"], rows)


def _show_summary(explained: ByTemplate, lengths: Mapping[str, Mapping[str, int]]) -> None:
    rows = []
    for name, by_type in explained.items():
        sizes = [[length[question.text] for question in by_type.values()] for length in lengths.values()]
        tied = sum(any(term.tied for term in question.terms) for question in by_type.values())
        figures = [figure for in_unit in sizes for figure in (round(fmean(in_unit)), max(in_unit))]
        rows.append([name, *figures, tied])
    columns = [f"{figure} {unit}" for unit in lengths for figure in ("mean", "most")]
    print_table(["template", *columns, "types with a tie"], rows)


def _describe(term: Term) -> str:
    line = f"{term.text} ({term.count})"
    if [form for form, _ in term.forms] != [term.text]:
        line += " from " + _shorten([f"{form} ({count})" for form, count in term.forms])
    if term.left_out:
        return f"{line}  [tie, chosen over {_shorten(list(term.left_out))}]"
    return f"{line}  [tie]" if term.tied else line


def _shorten(items: list[str]) -> str:
    more = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
