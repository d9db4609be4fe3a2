"""`lab data`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lab.cli.common import JsonOption, LanguageOption, print_json, print_note, print_table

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
        help="native, brat, conll, conll-bioes, token-spans, gliner, mrc, mrc-li, runne or runne-submission. "
        "Default: conll for a suffix of CoNLL's, else native."
    ),
]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace OUT if it is an existing file.")]


def read_aloud(path: Path, language: str | None) -> "Corpus":
    """Read a corpus, and tell the user what the reading passed over."""
    from lab.corpus import read_corpus

    corpus = read_corpus(path, language)
    for note in corpus.notes:
        print_note(note)
    return corpus


@app.command()
def stats(
    corpus: CorpusArgument,
    language: LanguageOption = None,
    full: Annotated[bool, typer.Option("--full", help="With --json, add every other count.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Count documents and mentions, by split, depth and type."""
    from lab.corpus.statistics import statistics

    data = read_aloud(corpus, language)
    splits = statistics(data)
    for name, split in splits.items():
        if split.unannotated:
            print_note(
                f"Unannotated documents in {name}, which only self-training uses: {split.unannotated:,}."
            )
    if as_json:
        keys = ("documents", "mentions", "types")
        print_json(
            {name: {k: v for k, v in vars(s).items() if full or k in keys} for name, s in splits.items()}
        )
        return
    counts = splits.values()
    total = ["total"] if len(splits) > 1 else []

    def row(label: str, values: list[int], whole: int | None = None) -> list[object]:
        return [label, *values, *([sum(values) if whole is None else whole] if total else [])]

    depths = [len(s.layers) for s in counts]
    print_table(
        ("", *splits, *total),
        [
            row("Documents", [s.documents for s in counts]),
            row("Characters", [s.characters for s in counts]),
            row("Types", [len(s.types) for s in counts], len(data.all_types)),
            row("Greatest depth", depths, max(depths)),
            row("Mentions", [s.mentions for s in counts]),
            row("Discontinuous", [s.discontinuous for s in counts]),
            *(
                row(f"Layer {at + 1}", [sum(s.layers[at : at + 1]) for s in counts])
                for at in range(max(depths))
            ),
        ],
    )
    labels = {type: f"{type} (few-shot)" if type in data.few_shot_types else type for type in data.all_types}
    print_table(
        ("Type", *splits, *total),
        [row(labels[type], [s.types.get(type, 0) for s in counts]) for type in sorted(labels)],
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
    force: ForceOption = False,
) -> None:
    """Write a corpus in another format, and say what that format can't hold."""
    from lab.config import read_yaml
    from lab.corpus import writing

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
