"""`lab compare`, `lab mix`, `lab overlap` and `lab mistakes`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic_core import to_jsonable_python

from lab.cli.common import (
    JsonOption,
    LanguageOption,
    SetOption,
    print_json,
    print_note,
    print_table,
    printable,
)
from lab.config import parse_overrides, validate
from lab.errors import LabError, suggest
from lab.workspace import Workspace

if TYPE_CHECKING:
    from lab.report.chart import Chart
    from lab.report.table import Table
    from lab.study.results import StudyResults

GoldOption = Annotated[
    Path | None, typer.Option(metavar="CORPUS", help="The labelled corpus, for files of predictions.")
]
SplitOption = Annotated[str | None, typer.Option(help="The split to analyse. For runs, dev by default.")]
OutOption = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Also write the tables and figures here.")
]


def show(tables: Mapping[str, "Table"]) -> None:
    for table in tables.values():
        print_table(table.header, table.rows)


def write(folder: Path, *groups: Mapping[str, "Table | Chart"]) -> None:
    from lab.report.folder import write_files

    for name, content in (each for group in groups for each in group.items()):
        write_files(folder, content.files(name))
        if note := getattr(content, "font_note", None):
            print_note(note)
    print_note(f"The files are in {folder}")


def _last_results(path: Path, overrides: list[str] | None, variant: str | None = None) -> "StudyResults":
    from lab.study.file import read_study
    from lab.study.results import read_results

    study = read_study(path, parse_overrides(overrides or ()))
    results = read_results(study, Workspace.find(), check_data=False)
    if variant is not None:
        if variant not in study.variants:
            raise LabError(f"{path} has no variant '{variant}'. {suggest(variant, study.variants)}")
        results = replace(results, trials=[each for each in results.trials if each.trial.variant == variant])
    if unfinished := len(results.trials) - len(results.ranked):
        print_note(f"{path}: {unfinished} of {len(results.trials)} settings are unfinished and left out.")
    return results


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
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give intervals, and say which systems can't be told apart from the best."""
    from lab.analysis import comparison as analysis
    from lab.analysis.study import study_systems
    from lab.analysis.systems import find_systems
    from lab.report.analysis_tables import comparison_table
    from lab.report.findings import method, verdicts

    studies = [Path(each) for each in systems if Path(each).suffix in (".yaml", ".yml")]
    compared = find_systems(each for each in systems if Path(each) not in studies)
    for path in studies:
        results = _last_results(path, overrides, variant)
        compared += study_systems(results, prefix=f"{results.study.name}: " if systems[1:] else "")
    comparison = analysis.compare(compared, metric, split, gold, print_note)
    tables = {"comparison": comparison_table(comparison)}
    if out:
        from lab.report.figures import scores_figure

        write(out, tables, {"scores": scores_figure(comparison)})
    if as_json:
        print_json(to_jsonable_python(comparison))
    else:
        show(tables)
        typer.echo(printable("\n".join([*verdicts(comparison), "", method(comparison)])))


def mix(
    path: Annotated[Path, typer.Argument(metavar="STUDY", help="A study that has tried several wordings.")],
    overrides: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Propose a question per type, check it on held-out dev documents, and give it as a variant."""
    from lab.analysis.study import propose_mixes
    from lab.report.question_exhibits import mix_table
    from lab.report.question_findings import about, mix_details, mix_summary

    proposals = propose_mixes(_last_results(path, overrides))
    if as_json:
        print_json(to_jsonable_python(proposals))
        return
    for each in proposals:
        typer.echo(printable("\n".join([about(each.name, mix_summary(each.mix)), *mix_details(each.mix)])))
        show({"mix": mix_table(each.mix)})
        if each.yaml:
            typer.echo(f"# To run the mix, add this to the study's variants.\n{each.yaml}")


def overlap(
    corpus: Annotated[Path, typer.Argument(help="A corpus with a train split.")],
    template: Annotated[
        str, typer.Option(help="A template's name, or your own text with slots.")
    ] = "components",
    n: Annotated[
        list[int] | None, typer.Option("--n", help="Terms per type. Repeatable; 2, 5 and 10 by default.")
    ] = None,
    split: Annotated[str, typer.Option(help="The split to look for the terms in.")] = "test",
    terms: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Types and their ranked lemmas, in place of a template."),
    ] = None,
    stop_words: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Stop words, one a line, in place of the language's.")
    ] = None,
    run: Annotated[
        Path | None, typer.Option(help="A run's folder or a file of predictions, whose recall is then shown.")
    ] = None,
    glossary: Annotated[str | None, typer.Option(help="A shipped glossary's name, or a file.")] = None,
    language: LanguageOption = None,
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how much of a split's mentions the question terms cover, and recall with and without them."""
    from lab.analysis import overlap as analysis
    from lab.analysis.outputs import read_outputs
    from lab.corpus import load_corpus
    from lab.corpus.settings import DataSettings
    from lab.files import read_text
    from lab.report.analysis_tables import overlap_table, recall_table

    data = {"path": corpus, "language": language, "glossary": glossary}
    by_size = analysis.overlap_by_size(
        load_corpus(validate(DataSettings, data, "lab overlap")),
        split,
        n or analysis.SIZES,
        template,
        analysis.read_terms(terms) if terms else None,
        set(read_text(stop_words).split()) if stop_words else None,
    )
    tables, recall = {"overlap": overlap_table(by_size)}, {}
    if run:
        outputs = read_outputs(run, corpus, split, language, print_note)
        listed = {tag: each.terms for tag, each in by_size[max(by_size)].items()}
        has_own = any(outputs.questions.values())  # a baseline's are empty
        source = "the words of the run's own questions" if has_own else f"the terms at N={max(by_size)}"
        print_note(f"Recall is by {source}.")
        recall = analysis.recall_by_familiarity(outputs, None if has_own else listed)
        tables["recall"] = recall_table(recall)
    if out:
        write(out, tables)
    if as_json:
        print_json(to_jsonable_python({"overlap": by_size, "recall": recall}))
    else:
        show(tables)


def mistakes(
    path: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder, or a file of predictions.")],
    gold: GoldOption = None,
    split: SplitOption = None,
    group: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=TYPE,TYPE", help="A group of types, in place of head, body and tail. Repeatable."
        ),
    ] = None,
    coarse: Annotated[
        str | None, typer.Option(metavar="GLOSSARY", help="A glossary whose groups are the coarse types.")
    ] = None,
    language: LanguageOption = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Also write the tables, figures and spans.html here."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Break down a system's mistakes by kind, ambiguity, frequency, depth and length."""
    from lab.analysis.mistakes import analyse_mistakes
    from lab.analysis.outputs import read_outputs
    from lab.report.analysis_tables import mistake_tables

    groups: dict[str, list[str]] = {}
    for name, equals, types in (each.partition("=") for each in group or ()):
        if not (name and equals and types):
            raise LabError(
                f"--group needs a name and types, such as places=CITY,COUNTRY, not '{name}{equals}{types}'."
            )
        groups.setdefault(name, []).extend(each.strip() for each in types.split(","))
    outputs = read_outputs(path, gold, split, language, print_note)
    found = analyse_mistakes(outputs, groups, coarse)
    tables = mistake_tables(found)
    if out:
        from lab.report.analysis_figures import mistake_figures
        from lab.report.folder import write_files
        from lab.report.spans_page import spans_page

        write_files(out, {"spans.html": spans_page(outputs, path.name)})
        write(out, tables, mistake_figures(found))
    if as_json:
        print_json(to_jsonable_python(found))
    else:
        show(
            {name: table for name, table in tables.items() if name != "confusion"}
        )  # too wide for a terminal
