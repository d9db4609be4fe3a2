"""`lab data`."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lab.cli.common import JsonOption, LanguageOption, print_json, print_note, print_table
from lab.errors import LabError

if TYPE_CHECKING:
    from lab.corpus import Corpus

app = typer.Typer(
    help="Download, count, convert, check and clean corpora.", no_args_is_help=True, rich_markup_mode=None
)

CorpusArgument = Annotated[Path, typer.Argument(help="A file or folder in any supported format.")]
OutArgument = Annotated[Path, typer.Argument(help="A file, or a new folder that keeps the splits apart.")]
FormatOption = Annotated[
    str | None,
    typer.Option(
        help="The format to write: native, brat, conll, conll-bioes, token-spans, gliner, mrc, mrc-li, "
        "runne, runne-submission or a plugin's. Default: conll for a suffix of CoNLL's, else native."
    ),
]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace OUT if it is an existing file.")]
ReadOption = Annotated[
    list[str] | None,
    typer.Option(
        "--read",
        metavar="KEY=VALUE",
        help="Say what the files are, with a key of corpus.yaml: format, word_column, tag_columns, text_key, "
        "label_key, span_keys, ends, tag_names, annotator, episode, empty_ann or split_sentences. "
        "Repeatable.",
    ),
]


def parse_read(assignments: list[str] | None) -> dict[str, Any]:
    """The values of a ReadOption, as the functions that read a corpus take them."""
    from lab.config import parse_overrides, validate
    from lab.corpus.settings import ReadSettings

    values = {
        key: "" if value is None else value for key, value in parse_overrides(assignments or ()).items()
    }
    return validate(ReadSettings, values, "--read").reading()


def read_aloud(
    path: Path, language: str | None, read: list[str] | None, scored: Collection[str] | None = None
) -> "Corpus":
    """Read a corpus, and tell the user what the reading passed over."""
    from lab.corpus import read_corpus

    corpus = read_corpus(path, language, scored=scored, **parse_read(read))
    for note in corpus.notes:
        print_note(note)
    return corpus


@app.command()
def stats(
    corpus: CorpusArgument,
    language: LanguageOption = None,
    read: ReadOption = None,
    full: Annotated[bool, typer.Option("--full", help="With --json, add every other count.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Count documents and mentions, by split, depth and type, and say how each file was read."""
    from lab.corpus.statistics import statistics

    data = read_aloud(corpus, language, read, scored=())
    for line in data.readings:
        print_note(line)
    splits = statistics(data)
    for name, split in splits.items():
        if split.unannotated:
            print_note(
                f"Unannotated documents in {name}, which only self-training uses: {split.unannotated:,}."
            )
    if as_json:
        keys = ("documents", "mentions", "types")
        print_json(
            {
                name: {key: value for key, value in vars(split).items() if full or key in keys}
                for name, split in splits.items()
            }
        )
        return
    counts = splits.values()
    total = ["total"] if len(splits) > 1 else []

    def row(label: str, values: list[int], whole: int | None = None) -> list[object]:
        return [label, *values, *([sum(values) if whole is None else whole] if total else [])]

    depths = [len(split.layers) for split in counts]
    print_table(
        ("", *splits, *total),
        [
            row("Documents", [split.documents for split in counts]),
            row("Characters", [split.characters for split in counts]),
            row("Types", [len(split.types) for split in counts], len(data.all_types)),
            row("Greatest depth", depths, max(depths)),
            row("Mentions", [split.mentions for split in counts]),
            row("Discontinuous", [split.discontinuous for split in counts]),
            *(
                row(f"Layer {at + 1}", [sum(split.layers[at : at + 1]) for split in counts])
                for at in range(max(depths))
            ),
        ],
    )
    labels = {type: f"{type} (few-shot)" if type in data.few_shot_types else type for type in data.all_types}
    print_table(
        ("Type", *splits, *total),
        [row(labels[type], [split.types.get(type, 0) for split in counts]) for type in sorted(labels)],
    )


@app.command()
def convert(
    corpus: CorpusArgument,
    out: OutArgument,
    split: Annotated[str | None, typer.Option(help="Convert only this split.")] = None,
    format: FormatOption = None,
    language: LanguageOption = None,
    sentences: Annotated[
        bool, typer.Option("--sentences", help="Write each sentence as a document.")
    ] = False,
    layers: Annotated[int, typer.Option(min=1, max=100, help="The fewest tag columns in CoNLL.")] = 1,
    questions: Annotated[
        Path | None, typer.Option(help="Queries for MRC-JSON, as `lab questions --json` prints them.")
    ] = None,
    annotator: Annotated[str | None, typer.Option(help="Whose labels to take from Label Studio.")] = None,
    read: ReadOption = None,
    force: ForceOption = False,
) -> None:
    """Write a corpus in another format, and say what that format can't hold."""
    from lab.config import read_yaml
    from lab.corpus import writing

    if questions and out.exists() and questions.exists() and out.samefile(questions):
        raise LabError(f"{out} holds the questions being read. Write to another path.")
    notes = writing.convert(
        corpus,
        out,
        format,
        split,
        language=language,
        annotator=annotator,
        sentences=sentences,
        questions={str(k): str(v) for k, v in read_yaml(questions).items()} if questions else None,
        layers=layers,
        force=force,
        read=parse_read(read),
    )
    for note in notes:
        print_note(note)
    print_note(f"Wrote {out}.")


@app.command()
def get(
    name: Annotated[str, typer.Argument(help="The corpus: runne.")],
    to: Annotated[Path | None, typer.Option(help="The folder to make. Default: data/NAME.")] = None,
    url: Annotated[str | None, typer.Option(help="A mirror of the same zip archive.")] = None,
) -> None:
    """Download a public corpus at its pinned version, and verify its files."""
    from lab.corpus.download import download, find_release

    release = find_release(name)
    target = to or Path("data", name.lower())
    is_new = download(release, target, url)
    print_note(
        f"Downloaded and verified {target}." if is_new else f"{target} is already there, and verified."
    )
    print_note(release.credit)
