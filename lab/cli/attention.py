"""`lab attention`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from lab.cli.analysis import OutOption, write
from lab.cli.common import JsonOption, print_json, print_note, print_table
from lab.cli.run import DeviceOption, ModelFolder
from lab.errors import LabError
from lab.workspace import Workspace

if TYPE_CHECKING:
    from lab.models.attention import Attention

app = typer.Typer(help="See how a text attends to its question.", no_args_is_help=True, rich_markup_mode=None)

TextArgument = Annotated[str, typer.Argument(help="The text itself.")]
TypeOption = Annotated[str, typer.Option(help="The entity type to ask for.")]
SentenceOption = Annotated[
    int | None, typer.Option(min=1, help="Which sentence, or window of joined ones, from 1.")
]
_HEADS_SHOWN = 10
Shown = TypeVar("Shown")


def _read(model: Path, text: str, type: str, sentence: int | None, device: str) -> "Attention":
    from lab.analysis.attention import attention_of
    from lab.runs import load_reader

    return choose_sentence(attention_of(load_reader(model, device), text, type), sentence)


def choose_sentence(sentences: Sequence[Shown], sentence: int | None) -> Shown:
    if (sentence or 1) > len(sentences):
        raise LabError(f"There is no sentence {sentence}: the model reads the text as {len(sentences)}.")
    if sentence is None and sentences[1:]:
        print_note(f"This is the first of {len(sentences)} sentences. --sentence chooses another.")
    return sentences[(sentence or 1) - 1]


@app.command("map")
def heat_map(
    model: ModelFolder,
    text: TextArgument,
    type: TypeOption,
    out: Annotated[list[Path], typer.Option(help="A .pdf, .svg or .png file to write. Repeatable.")],
    layer: Annotated[int | None, typer.Option(help="From 0. The mean of all by default.")] = None,
    head: Annotated[int | None, typer.Option(help="From 0. The mean of all by default.")] = None,
    pieces: Annotated[bool, typer.Option("--pieces", help="Show the encoder's pieces, not words.")] = False,
    sentence: SentenceOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Draw a heat map of a sentence's attention to the question."""
    from lab.analysis.attention import excerpt, unevenness
    from lab.report.sections.attention import attention_figure

    attention = _read(model, text, type, sentence, device)
    chart = attention_figure(excerpt(attention if pieces else attention.by_words(), layer, head))
    for path in out:
        chart.save(path)
        typer.echo(path)
    if not attention.is_self_attention:
        print_note(
            f"Moving {unevenness(attention):.1f}% of a word's attention would make it even over the "
            "question's pieces. A word of more pieces receives more for that alone, which --pieces shows."
        )
    if chart.font_note:
        print_note(chart.font_note)


@app.command()
def views(
    model: ModelFolder,
    text: TextArgument,
    type: TypeOption,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the two pages.")],
    mlflow: Annotated[
        bool, typer.Option("--mlflow", help="Also add them to the run's MLflow artifacts.")
    ] = False,
    sentence: SentenceOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Write bertviz's head and model views as pages that work offline."""
    from lab.report.attention_views import ATTENTION_FOLDER, attention_views
    from lab.report.folder import write_files

    files = write_files(out, attention_views(_read(model, text, type, sentence, device)))
    typer.echo("\n".join(map(str, files)))
    if mlflow:
        from lab.study.tracking.artifacts import attach

        if not attach(Workspace.find(), model.resolve().name, files, ATTENTION_FOLDER):
            raise LabError(f"MLflow has no run for {model} in this workspace. Only a study's runs are there.")


@app.command()
def focus(
    model: ModelFolder,
    corpus: Annotated[Path, typer.Argument(help="A labelled corpus.")],
    split: Annotated[str | None, typer.Option(help="Dev by default, where the corpus has splits.")] = None,
    readings: Annotated[
        int, typer.Option(min=2, help="How many pairs of a sentence and a type to read.")
    ] = 200,
    device: DeviceOption = "auto",
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare mentions' and other words' attention to the question, before and after fine-tuning."""
    from lab.analysis import attention
    from lab.corpus import read_corpus
    from lab.report.sections.attention import focus_figure, focus_table
    from lab.runs import load_reader

    read = read_corpus(corpus)
    documents = read.split(split or ("dev" if len(read.splits) > 1 else next(iter(read.splits))))
    change = attention.focus(load_reader(model, device), documents, readings)
    table = focus_table(change)
    if out:
        write(out, {"attention-focus": table}, {"attention-focus": focus_figure(change)})
    if as_json:
        stages = {"before": change.before, "after": change.after}
        measures = "mentions", "others", "excess", "error"
        values = {
            stage: {name: getattr(each, name).tolist() for name in measures} for stage, each in stages.items()
        }
        print_json({"readings": change.readings} | values)
    else:
        rows, strongest = table.rows, (-change.after.excess.ravel()).argsort()[:_HEADS_SHOWN]
        title = (
            f"The heads with the greatest excess after fine-tuning, in percent, over {change.readings} "
            "readings"
        )
        print_table(table.header, [rows[at] for at in strongest], title)
