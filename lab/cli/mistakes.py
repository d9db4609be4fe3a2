"""`lab mistakes`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer
from pydantic_core import to_jsonable_python

from lab.cli.analysis import (
    GoldOption,
    ReadPredictionsOption,
    SplitOption,
    read_keys,
    show,
    study_results,
    write,
)
from lab.cli.common import (
    JsonOption,
    LanguageOption,
    SetOption,
    print_json,
    print_note,
    printable,
)
from lab.cli.data import ReadOption
from lab.errors import LabError

if TYPE_CHECKING:
    from lab.analysis.outputs import Outputs
    from lab.analysis.systems import System
    from lab.study.results import Split


def mistakes(
    systems: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN...",
            help="Runs' folders and files of predictions, grouped as by `lab compare`, or a study file.",
        ),
    ],
    setting: Annotated[
        list[str] | None,
        typer.Option(help="A study's setting, by its label. Repeatable. By default the best two."),
    ] = None,
    overrides: SetOption = None,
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
    """Break down systems' mistakes by kind, ambiguity, frequency, depth and length, and browse them."""
    from lab.analysis.mistakes import analyse_mistakes
    from lab.analysis.outputs import read_outputs
    from lab.analysis.systems import find_systems
    from lab.report.sections.mistakes import mistake_tables

    groups: dict[str, list[str]] = {}
    for name, equals, types in (option.partition("=") for option in group or ()):
        if not (name and equals and types):
            raise LabError(
                f"--group needs a name and types, such as places=CITY,COUNTRY, not '{name}{equals}{types}'."
            )
        groups.setdefault(name, []).extend(tag.strip() for tag in types.split(","))
    inputs = [gold, Path(coarse) if coarse else None]
    if Path(systems[0]).suffix in (".yaml", ".yml") and not systems[1:]:
        outputs = _study_outputs(Path(systems[0]), setting, overrides, split or "dev")
    elif setting or overrides:
        raise LabError("--setting and --set need a study file, as the only argument.")
    else:
        given, keys = find_systems(systems), read_keys(read, read_predictions)
        outputs = _given_outputs(
            given, lambda path: read_outputs(path, gold, split, language, print_note, keys)
        )
        inputs += [path for system in given for path in system.all_paths]

    found = {name: analyse_mistakes(its, groups, coarse) for name, its in outputs.items()}
    is_alone = len(found) == 1
    if out:
        from lab.report.sections.mistakes import mistake_figures
        from lab.report.spans_page import spans_page

        groups_of_items = [
            {file if is_alone else f"{number}/{file}": item for file, item in items.items()}
            for number, its in enumerate(found.values(), 1)
            for items in (mistake_tables(its), mistake_figures(its))
        ]
        write(out, *groups_of_items, inputs=inputs, pages={"spans.html": spans_page(outputs)})
    if as_json:
        print_json(to_jsonable_python(next(iter(found.values())) if is_alone else found))
        return
    for number, (name, its) in enumerate(found.items(), 1):
        if (seeds := len(outputs[name].runs)) > 1 or not is_alone:
            typer.echo(printable(f"{number}. {name}" + (f", summed over {seeds} seeds" if seeds > 1 else "")))
        # The confusion matrix is too wide for a terminal.
        show({file: table for file, table in mistake_tables(its).items() if file != "confusion"})


def _given_outputs(systems: Sequence["System"], read: Callable[[Path], "Outputs"]) -> dict[str, "Outputs"]:
    from lab.analysis.outputs import Outputs
    from lab.report.style import plain_label

    outputs = {}
    for system in systems:
        name = plain_label(system.name) if systems[1:] else ", ".join(path.name for path in system.all_paths)
        runs = [
            replace(read(path), seed=seed) for seed, path in zip(system.seeds, system.all_paths, strict=True)
        ]
        outputs[name] = Outputs.pool(runs)
    return outputs


def _study_outputs(
    path: Path, labels: list[str] | None, overrides: list[str] | None, split: str
) -> dict[str, "Outputs"]:
    from lab.analysis.study import StudyAnalysis
    from lab.analysis.trials import trial_outputs
    from lab.report.style import plain_label

    if split not in ("dev", "test"):
        raise LabError(f"A study's runs keep dev and test, not '{split}'.")
    analysis = StudyAnalysis(results := study_results(path, overrides))
    if not (trials := list(map(analysis.trial, labels)) if labels else analysis.real.ranked[:2]):
        raise LabError("No setting has finished all its seeds. Run the study first.")
    return {plain_label(trial.label): trial_outputs(trial, cast("Split", split), results) for trial in trials}
