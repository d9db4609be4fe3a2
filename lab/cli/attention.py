"""`lab attention`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from lab.cli.analysis import OutOption, write
from lab.cli.common import JsonOption, print_json, print_note, print_table, printable, show_progress
from lab.cli.data import ReadOption, parse_read
from lab.cli.run import DeviceOption, ModelFolder
from lab.errors import LabError
from lab.workspace import Workspace

if TYPE_CHECKING:
    from lab.analysis.attention import Heads
    from lab.document import Document
    from lab.models.attention import Attention
    from lab.models.reader import Reader

app = typer.Typer(
    help="See how a text attends to its question, and which of its words matter.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

TextArgument = Annotated[str, typer.Argument(help="The text itself.")]
TypeOption = Annotated[str, typer.Option(help="The entity type to ask for.")]
QuestionOption = Annotated[
    str | None, typer.Option("--question", "-q", help="A wording to ask in place of the model's own.")
]
SentenceOption = Annotated[
    int | None, typer.Option(min=1, help="Which sentence, or window of joined ones, from 1.")
]
HeadsCorpusOption = Annotated[
    Path | None,
    typer.Option("--corpus", help="The labelled corpus that chooses the heads; by default the run's dev."),
]
PiecesOption = Annotated[bool, typer.Option("--pieces", help="Show the encoder's pieces, not words.")]
SpecialsOption = Annotated[bool, typer.Option("--specials", help="Also show tokens such as [SEP].")]
SplitOption = Annotated[str | None, typer.Option(help="Dev by default, where the corpus has splits.")]
WidthOption = Annotated[
    Literal["column", "page"] | None, typer.Option(help="7.7 or 16 cm; by default, what the figure needs.")
]
LabelsOption = Annotated[Literal["en", "ru"], typer.Option(help="The language of the figure's labels.")]
_HEADS_SHOWN = 10
Shown = TypeVar("Shown")


def choose_sentence(sentences: Sequence[Shown], sentence: int | None) -> Shown:
    if (sentence or 1) > len(sentences):
        raise LabError(f"There is no sentence {sentence}: the model reads the text as {len(sentences)}.")
    if sentence is None and sentences[1:]:
        print_note(f"This is the first of {len(sentences)} sentences. --sentence chooses another.")
    return sentences[(sentence or 1) - 1]


def _read(
    model: "Reader", text: str, type: str, question: str | None, sentence: int | None, pieces: bool
) -> "Attention":
    from lab.analysis.attention import attention_of

    attention = choose_sentence(attention_of(model, text, type, question), sentence)
    return attention if pieces else attention.by_words()


def _labelled(corpus: Path, split: str | None = None, read: list[str] | None = None) -> Sequence["Document"]:
    from lab.corpus import read_corpus

    labelled = read_corpus(corpus, **parse_read(read))
    return labelled.split(split or ("dev" if len(labelled.splits) > 1 else next(iter(labelled.splits))))


def _telling_heads(folder: Path, model: "Reader", attention: "Attention", corpus: Path | None) -> "Heads":
    from lab.analysis.attention import Heads, telling_heads
    from lab.runs.folder import RunFolder

    if not attention.is_self_attention:
        return Heads()
    labelled = corpus or RunFolder(folder).gold_file("dev")
    if not (corpus or labelled.is_file()):
        print_note(f"{folder} holds no dev on which to find the telling heads. --corpus names one.")
        return Heads()
    if not (heads := telling_heads(model, _labelled(labelled))).heads:
        print_note("No head tells mentions from other words on that corpus, so none is singled out.")
    return heads


@app.command("map")
def heat_map(
    model: ModelFolder,
    text: TextArgument,
    type: TypeOption,
    out: Annotated[list[Path], typer.Option(help="A .pdf, .svg or .png file to write. Repeatable.")],
    question: Annotated[
        list[str] | None,
        typer.Option("--question", "-q", help="A wording in place of the model's own. Repeatable."),
    ] = None,
    beside: Annotated[
        list[Path] | None, typer.Option(metavar="MODEL", help="Another model to show beside it. Repeatable.")
    ] = None,
    layer: Annotated[int | None, typer.Option(help="From 0. By default the most telling.")] = None,
    head: Annotated[list[int] | None, typer.Option(help="From 0. Several are averaged.")] = None,
    mean: Annotated[bool, typer.Option("--mean", help="Average all the layers and heads.")] = False,
    corpus: HeadsCorpusOption = None,
    pieces: PiecesOption = False,
    specials: SpecialsOption = False,
    sentence: SentenceOption = None,
    width: WidthOption = None,
    language: LabelsOption = "en",
    device: DeviceOption = "auto",
) -> None:
    """Draw a heat map of a sentence's attention to the question, or to several wordings."""
    from lab.analysis.attention import Heads, excerpt
    from lab.report.attention_map import attention_figure
    from lab.report.chart import format_of
    from lab.report.folder import write_files
    from lab.report.style import Style
    from lab.runs import load_reader

    formats, chosen = list(map(format_of, out)), Heads(layer, tuple(head or ()))
    if mean and chosen != Heads():
        raise LabError("--mean takes all the layers and heads, so it can't go with --layer or --head.")
    excerpts = []
    for folder in model, *(beside or ()):
        reader = load_reader(folder, device, type)
        maps = [_read(reader, text, type, wording, sentence, pieces) for wording in question or (None,)]
        heads = chosen if mean or chosen != Heads() else _telling_heads(folder, reader, maps[0], corpus)
        excerpts += [excerpt(attention, *heads, specials) for attention in maps]
    chart = attention_figure(excerpts, Style(language, width))
    for path, format in zip(out, formats, strict=True):
        write_files(path.parent, {path.name: chart.render(format)})
        typer.echo(path)
    if any(shown.is_nearly_even for shown in excerpts):
        print_note("This attention is nearly even. `lab attention words` shows which words matter.")
    if chart.font_note:
        print_note(chart.font_note)


@app.command()
def views(
    model: ModelFolder,
    text: TextArgument,
    type: TypeOption,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the two pages.")],
    question: QuestionOption = None,
    mlflow: Annotated[
        bool, typer.Option("--mlflow", help="Also add them to the run's MLflow artifacts.")
    ] = False,
    corpus: HeadsCorpusOption = None,
    pieces: PiecesOption = False,
    specials: SpecialsOption = False,
    sentence: SentenceOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Write bertviz's head and model views as pages that work offline."""
    from lab.report.attention_views import ATTENTION_FOLDER, attention_views
    from lab.report.folder import write_files
    from lab.runs import load_reader

    reader = load_reader(model, device, type)
    attention = _read(reader, text, type, question, sentence, pieces)
    heads = _telling_heads(model, reader, attention, corpus)
    files = write_files(out, attention_views(attention, heads, specials))
    typer.echo("\n".join(map(str, files)))
    if mlflow:
        from lab.study.tracking.artifacts import attach

        if not attach(Workspace.find(), model.resolve().name, files, ATTENTION_FOLDER):
            raise LabError(f"MLflow has no run for {model} in this workspace. Only a study's runs are there.")


@app.command()
def focus(
    model: ModelFolder,
    corpus: Annotated[Path, typer.Argument(help="A labelled corpus.")],
    type: Annotated[
        str | None,
        typer.Option(help="Only this type. By default all, or those that a model was last taught."),
    ] = None,
    split: SplitOption = None,
    readings: Annotated[
        int, typer.Option(min=2, help="How many pairs of a sentence and a type to read.")
    ] = 200,
    read: ReadOption = None,
    width: WidthOption = None,
    language: LabelsOption = "en",
    device: DeviceOption = "auto",
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare mentions' and other words' attention to the question, before and after fine-tuning."""
    from lab.analysis import attention
    from lab.document import with_types
    from lab.report.attention_map import heads_name
    from lab.report.sections.attention import focus_figure, focus_table
    from lab.report.style import Style
    from lab.runs import load_reader

    documents = _labelled(corpus, split, read)
    reader = load_reader(model, device, type)
    change = attention.focus(reader, with_types(documents, [type]) if type else documents, readings)
    table, telling = focus_table(change), change.after.telling
    if out:
        figure = focus_figure(change, Style(language, width))
        write(out, {"attention-focus": table}, {"attention-focus": figure}, inputs=[corpus])
    if as_json:
        stages = {"before": change.before, "after": change.after}
        measures = "mentions", "others", "excess", "error"
        values = {
            name: {measure: getattr(stage, measure).tolist() for measure in measures}
            for name, stage in stages.items()
        }
        print_json({"readings": change.readings, "telling": telling._asdict()} | values)
        return
    strongest = (-change.after.excess.ravel()).argsort()[:_HEADS_SHOWN]
    title = f"The heads with the greatest excess after fine-tuning, in %, over {change.readings} readings"
    print_table(table.header, [table.rows[row] for row in strongest], title)
    typer.echo(f"Most telling: {heads_name(telling).lower() if telling.heads else 'none, beyond chance'}.")


@app.command()
def words(
    model: ModelFolder,
    type: TypeOption,
    text: Annotated[str | None, typer.Argument(help="The text to find the answers in.")] = None,
    corpus: Annotated[Path | None, typer.Option(help="Score the answers on this corpus instead.")] = None,
    split: SplitOption = None,
    sentences: Annotated[int, typer.Option(min=4, help="How many of the corpus's sentences to read.")] = 200,
    question: QuestionOption = None,
    read: ReadOption = None,
    width: WidthOption = None,
    language: LabelsOption = "en",
    device: DeviceOption = "auto",
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove each word of the question in turn, and show what becomes of the answers."""
    from pydantic_core import to_jsonable_python

    from lab.analysis import word_removal
    from lab.report.style import Style
    from lab.report.word_removal import removal_figure, removal_table
    from lab.runs import load_reader

    if (text is None) == (corpus is None) or (split and corpus is None):
        raise LabError("Give either a text, or a labelled --corpus and its --split.")
    removal: word_removal.SentenceRemoval | word_removal.CorpusRemoval
    if corpus:
        documents, reader = _labelled(corpus, split, read), load_reader(model, device, type)
        with show_progress() as progress:
            removal = word_removal.remove_over_corpus(reader, documents, type, question, sentences, progress)
        title = f"Average precision on {removal.sentences} sentences with {removal.mentions} of {type}"
    else:
        removal = word_removal.remove_in_sentence(
            load_reader(model, device, type), text or "", type, question
        )
        title = f"Confidence as {type}, %"
    table = removal_table(removal)
    if out:
        figure = removal_figure(removal, Style(language, width))
        write(out, {"attention-words": table}, {"attention-words": figure}, inputs=[corpus])
    if as_json:
        print_json(to_jsonable_python(removal))
    else:
        print_table(list(map(printable, table.header)), table.rows, printable(title))
