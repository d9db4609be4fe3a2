"""`lab compare`, `lab gain` and `lab mix`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from pydantic_core import to_jsonable_python

from lab.cli.analysis import (
    GoldOption,
    OutOption,
    ReadPredictionsOption,
    SplitOption,
    read_keys,
    show,
    study_results,
    write,
)
from lab.cli.common import (
    JsonOption,
    SetOption,
    print_data,
    print_json,
    print_note,
    print_table,
    printable,
)
from lab.cli.data import ReadOption


def compare(
    systems: Annotated[
        list[str],
        typer.Argument(
            help="A study file, or runs' folders and files of predictions. Runs that differ only in their "
            "seed are one system, and so are arguments NAME=PATH of one name."
        ),
    ],
    gold: GoldOption = None,
    split: SplitOption = None,
    metric: Annotated[
        str | None, typer.Option(help="Such as micro_f1. By default the runs' objective, or macro_f1.")
    ] = None,
    variant: Annotated[
        str | None, typer.Option(help="Only this variant of a study, without its controls.")
    ] = None,
    overrides: SetOption = None,
    read: ReadOption = None,
    read_predictions: ReadPredictionsOption = None,
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say which systems might be the best, and which are surely worse."""
    from lab.analysis import comparison as analysis
    from lab.analysis.study import study_systems
    from lab.analysis.systems import find_systems, first_data_change
    from lab.report.sections.differences import comparison_table, method, verdicts

    studies = [Path(name) for name in systems if Path(name).suffix in (".yaml", ".yml")]
    compared = find_systems(name for name in systems if Path(name) not in studies)
    if change := first_data_change(compared):
        print_note(change)
    inputs = [gold, *studies, *(path for system in compared for path in system.all_paths)]
    for path in studies:
        results = study_results(path, overrides, variant)
        prefix = f"{results.study.name}: " if len(systems) > 1 else ""
        compared += study_systems(results, prefix, split or "dev")
    comparison = analysis.compare(
        compared, metric, split, gold, print_note, read_keys(read, read_predictions)
    )
    tables = {"comparison": comparison_table(comparison)}
    if out:
        from lab.report.sections.differences import scores_figure

        write(out, tables, {"scores": scores_figure(comparison)}, inputs=inputs)
    if as_json:
        print_json(to_jsonable_python(comparison))
    else:
        show(tables)
        typer.echo(printable("\n".join([*verdicts(comparison), "", method(comparison)])))


def gain(
    path: Annotated[Path, typer.Argument(metavar="STUDY", help="A study that has run both settings.")],
    first: Annotated[str, typer.Argument(help="A setting as `lab compare` names it, or a variant with one.")],
    second: Annotated[str, typer.Argument(help="The setting to subtract from it.")],
    split: Annotated[Literal["dev", "test"], typer.Option(help="The split to analyse.")] = "dev",
    overrides: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give one setting's paired gain over another, by type, by overlap with the questions and by length."""
    from lab.analysis.study import StudyAnalysis

    analysis = StudyAnalysis(study_results(path, overrides))
    found = analysis.gain(analysis.trial(first), analysis.trial(second), split)
    if as_json:
        print_json(to_jsonable_python(found))
        return
    rows = [(name, gap.points, *gap.interval, f"{gap.p:.2g}") for name, gap in found.named_gaps.items()]
    title = printable(f"{found.first} minus {found.second}, on {split}")
    print_table(("Gain in", "Points", "95% low", "95% high", "p"), rows, title)
    if types := found.types:
        typer.echo(
            f"It wins on {types.wins} of {len(types.gaps)} types and loses on {types.losses}. The gap "
            f"{'holds' if types.holds else 'is not shown to hold'} across types, documents and seeds."
        )


def mix(
    path: Annotated[Path, typer.Argument(metavar="STUDY", help="A study that has tried several wordings.")],
    overrides: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Propose a question per type, check it on held-out dev documents, and give it as a variant."""
    from lab.analysis.study import propose_mixes
    from lab.report.sections.mix import about, mix_details, mix_summary, mix_table

    proposals = propose_mixes(study_results(path, overrides))
    if as_json:
        print_json(to_jsonable_python(proposals))
        return
    for proposal in proposals:
        lines = [about(proposal.name, mix_summary(proposal.mix)), *mix_details(proposal.mix)]
        typer.echo(printable("\n".join(lines)))
        show({"mix": mix_table(proposal.mix)})
        if proposal.yaml:
            print_data(f"# To run the mix, add this to the study's variants.\n{proposal.yaml}\n")
