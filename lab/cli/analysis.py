"""`lab compare`, `lab gain`, `lab mix`, `lab overlap` and `lab mistakes`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from pydantic_core import to_jsonable_python

from lab.cli.common import (
    JsonOption,
    LanguageOption,
    SetOption,
    print_data,
    print_json,
    print_note,
    print_table,
    printable,
)
from lab.cli.data import ReadOption, parse_read
from lab.config import parse_overrides, validate
from lab.errors import LabError, suggest
from lab.workspace import Workspace

if TYPE_CHECKING:
    from lab.analysis.outputs import ReadKeys
    from lab.report.chart import Chart
    from lab.report.table import Table
    from lab.study.results import StudyResults

GoldOption = Annotated[
    Path | None, typer.Option(metavar="CORPUS", help="The labelled corpus, for files of predictions.")
]
SplitOption = Annotated[str | None, typer.Option(help="The split to analyse. For runs, dev by default.")]
ReadPredictionsOption = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="The same for the predictions, as --read is for the gold."),
]
OutOption = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Also write the tables and figures here.")
]


def show(tables: Mapping[str, "Table"]) -> None:
    for table in tables.values():
        print_table(table.header, table.rows)


def write(
    folder: Path,
    *groups: Mapping[str, "Table | Chart"],
    inputs: Iterable[Path | None] = (),
    pages: Mapping[str, str] | None = None,
) -> None:
    from lab.report.folder import write_files

    items = [named for group in groups for named in group.items()]
    files = {file: content for name, item in items for file, content in item.files(name).items()}
    write_files(folder, {**files, **(pages or {})}, inputs)
    for note in dict.fromkeys(filter(None, (getattr(item, "font_note", None) for _, item in items))):
        print_note(note)
    print_note(f"The files are in {folder}")


def _keys(read: list[str] | None, read_predictions: list[str] | None) -> "ReadKeys":
    from lab.analysis.outputs import ReadKeys

    return ReadKeys(parse_read(read), parse_read(read_predictions))


def _study_results(path: Path, overrides: list[str] | None, variant: str | None = None) -> "StudyResults":
    from lab.analysis.trials import current_results
    from lab.study.file import read_study

    study = read_study(path, parse_overrides(overrides or ()))
    if variant is not None and variant not in study.variants:
        raise LabError(f"{path} has no variant '{variant}'. {suggest(variant, study.variants)}")
    results = current_results(study, Workspace.find(), print_note)
    if variant is not None:
        results = replace(
            results, trials=[trial for trial in results.trials if trial.trial.variant == variant]
        )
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
        results = _study_results(path, overrides, variant)
        prefix = f"{results.study.name}: " if len(systems) > 1 else ""
        compared += study_systems(results, prefix, split or "dev")
    comparison = analysis.compare(compared, metric, split, gold, print_note, _keys(read, read_predictions))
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

    analysis = StudyAnalysis(_study_results(path, overrides))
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

    proposals = propose_mixes(_study_results(path, overrides))
    if as_json:
        print_json(to_jsonable_python(proposals))
        return
    for proposal in proposals:
        lines = [about(proposal.name, mix_summary(proposal.mix)), *mix_details(proposal.mix)]
        typer.echo(printable("\n".join(lines)))
        show({"mix": mix_table(proposal.mix)})
        if proposal.yaml:
            print_data(f"# To run the mix, add this to the study's variants.\n{proposal.yaml}\n")


def overlap(
    corpus: Annotated[Path, typer.Argument(help="A corpus with a train split.")],
    template: Annotated[
        str | None, typer.Option(help="A template's name, or text with slots. The run's own, or components.")
    ] = None,
    n: Annotated[
        list[int] | None,
        typer.Option("--n", help="Terms per type. Repeatable. The run's own, or 2, 5 and 10."),
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(help="Where to look for the terms: test, or dev for a run with no test scores."),
    ] = None,
    terms: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Types and their ranked lemmas, in place of a template."),
    ] = None,
    stop_words: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Stop words, one a line, in place of the language's.")
    ] = None,
    run: Annotated[
        Path | None,
        typer.Option(help="A run's folder or a file of predictions, whose terms and recall are shown."),
    ] = None,
    glossary: Annotated[str | None, typer.Option(help="A shipped glossary's name, or a file.")] = None,
    language: LanguageOption = None,
    read: ReadOption = None,
    read_predictions: ReadPredictionsOption = None,
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how much of a split's mentions the question terms cover, and recall with and without them."""
    from lab.analysis import overlap as analysis
    from lab.analysis.outputs import questions_of_run, read_outputs
    from lab.analysis.systems import record_at
    from lab.corpus import load_corpus
    from lab.corpus.settings import DataSettings
    from lab.files import read_text
    from lab.questions import QuestionSettings
    from lab.report.sections.overlap import overlap_table, recall_table
    from lab.runs.corpus import run_corpus
    from lab.runs.folder import RunFolder

    record = record_at(run) if run else None
    split = split or ("dev" if record and not record.test else "test")
    if run and record:  # it may have learnt from a few mentions of the corpus, and its terms are theirs
        data = run_corpus(RunFolder(run), corpus)
        data = replace(data, glossary=glossary or data.glossary)
    else:
        values = {"path": corpus, "language": language, "glossary": glossary, **parse_read(read)}
        data = load_corpus(validate(DataSettings, values, "lab overlap"))
    own = questions_of_run(record) if record and not template else None
    by_size = analysis.overlap_by_size(
        data,
        split,
        n or ([own.n] if own and not terms else analysis.SIZES),
        own or template or QuestionSettings(),
        analysis.read_terms(terms, data.all_types) if terms else None,
        set(read_text(stop_words).split()) if stop_words else None,
        types=record.questions if record else None,
    )
    tables, recall = {"overlap": overlap_table(by_size)}, {}
    if run:
        outputs = read_outputs(run, corpus, split, language, print_note, _keys(read, read_predictions))
        listed = {tag: found.terms for tag, found in by_size[max(by_size)].items()}
        has_own = any(outputs.questions.values())  # a baseline's are empty
        source = "the words of the run's own questions" if has_own else f"the terms at N={max(by_size)}"
        print_note(f"Recall is by {source}.")
        recall = analysis.recall_by_familiarity(outputs, None if has_own else listed)
        tables["recall"] = recall_table(recall)
    if out:
        write(out, tables, inputs=[corpus, terms, stop_words, run, Path(glossary) if glossary else None])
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
    read: ReadOption = None,
    read_predictions: ReadPredictionsOption = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Also write the tables, figures and spans.html here."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Break down a system's mistakes by kind, ambiguity, frequency, depth and length."""
    from lab.analysis.mistakes import analyse_mistakes
    from lab.analysis.outputs import read_outputs
    from lab.report.sections.mistakes import mistake_tables

    groups: dict[str, list[str]] = {}
    for name, equals, types in (option.partition("=") for option in group or ()):
        if not (name and equals and types):
            raise LabError(
                f"--group needs a name and types, such as places=CITY,COUNTRY, not '{name}{equals}{types}'."
            )
        groups.setdefault(name, []).extend(tag.strip() for tag in types.split(","))
    outputs = read_outputs(path, gold, split, language, print_note, _keys(read, read_predictions))
    found = analyse_mistakes(outputs, groups, coarse)
    tables = mistake_tables(found)
    if out:
        from lab.report.sections.mistakes import mistake_figures
        from lab.report.spans_page import spans_page

        pages = {"spans.html": spans_page(outputs, path.name)}
        inputs = [path, gold, Path(coarse) if coarse else None]
        write(out, tables, mistake_figures(found), inputs=inputs, pages=pages)
    if as_json:
        print_json(to_jsonable_python(found))
    else:
        tables.pop("confusion", None)  # too wide for a terminal
        show(tables)
