"""`lab questions search`: look for each type's best wording on a study's trunk."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lab.cli.common import (
    JsonOption,
    SetOption,
    print_json,
    print_note,
    print_table,
    printable,
    show_progress,
)
from lab.study.wordings import DEFAULT_CANDIDATES

if TYPE_CHECKING:
    from lab.study.wordings.outcome import SearchOutcome
    from lab.study.wordings.support import TypeOutcome


def search(
    study: Annotated[Path, typer.Argument(help="A study file whose base has a trunk.")],
    candidates: Annotated[
        int, typer.Option(help="How many wordings of each type to score. A higher number goes on.")
    ] = DEFAULT_CANDIDATES,
    phrases: Annotated[
        Path | None, typer.Option(help="Your own phrases: YAML lists by type, or a table of type and phrase.")
    ] = None,
    use_dev: Annotated[
        bool, typer.Option("--use-dev", help="Also choose on half of dev, beyond the few-shot budget.")
    ] = False,
    against: Annotated[
        list[str] | None, typer.Option(help="Another template to compare on held-out documents. Repeatable.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="Processes, each taking a seed and a fold.")] = 1,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Look for each type's best wording on a trunk, check it on held-out documents, and write its study."""
    from lab.config import parse_overrides, validate
    from lab.study.wordings.search import search_wordings
    from lab.study.wordings.settings import SearchSettings

    values = {"candidates": candidates, "phrases": phrases, "use_dev": use_dev}
    rivals = [{"template": template} for template in against or ()]
    settings = validate(SearchSettings, values | {"against": rivals}, "lab questions search")
    with show_progress() as progress:
        result = search_wordings(
            study, settings, parse_overrides(assignments or ()), workers, progress, print_note
        )
    if as_json:
        print_json(result.summary())
    else:
        _show(result)


def _show(result: "SearchOutcome") -> None:
    for tag, outcomes in result.by_type.items():
        for outcome in outcomes:
            typer.echo(printable("\n".join(_describe(tag, outcome))))
    if result.held_out:
        rows = [[tag, *map(result.held_out_of(tag).get, result.held_out)] for tag in result.by_type]
        title = "Average precision on held-out documents, with no training"
        print_table(["type", *result.held_out], [*rows, ["mean", *result.held_out.values()]], title)
    labels = "the training examples and half of dev" if result.used_dev else "the training examples alone"
    rate = result.candidates / result.seconds
    typer.echo(f"{result.candidates:,} candidates were scored on {labels}, {rate:.0f} a second.")
    typer.echo(printable(result.verdict))
    typer.echo(printable(f"To compare them after training too: lab study run {result.study_file}"))


def _describe(tag: str, outcome: "TypeOutcome") -> list[str]:
    found = outcome.search
    lines = [
        f"{tag}, seed {outcome.seed}: {found.start.score:.1f} to {found.best.score:.1f} on its own examples",
        f"    from {found.start.template}: {found.start.question}",
        f"    to: {found.best.question}",
    ]
    for worth in found.worth:
        change = "added" if (worth.part, worth.text) in found.added else "kept"
        lines.append(f"    {worth.points:+6.1f}  {worth.text}  ({change} {worth.part}; {worth.source})")
    return lines + [f"            {phrase.text}  (removed {phrase.part})" for phrase in found.removed]
