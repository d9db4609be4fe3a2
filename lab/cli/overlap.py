"""`lab overlap`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from pydantic_core import to_jsonable_python

from lab.cli.analysis import OutOption, ReadPredictionsOption, read_keys, show, write
from lab.cli.common import (
    JsonOption,
    LanguageOption,
    print_json,
    print_note,
)
from lab.cli.data import ReadOption, parse_read
from lab.config import validate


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
        outputs = read_outputs(run, corpus, split, language, print_note, read_keys(read, read_predictions))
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
