"""`lab data check`, `clean` and `agree`."""

from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from lab.cli.common import (
    JsonOption,
    LanguageOption,
    print_json,
    print_note,
    print_table,
    printable,
    show_progress,
)
from lab.cli.data import (
    CorpusArgument,
    ForceOption,
    FormatOption,
    OutArgument,
    ReadOption,
    parse_read,
    read_aloud,
)
from lab.cli.run import DeviceOption
from lab.errors import LabError


def check(
    corpus: CorpusArgument,
    language: LanguageOption = None,
    read: ReadOption = None,
    gazetteer: Annotated[Path | None, typer.Option(help="A CSV file with the columns name and type.")] = None,
    model: Annotated[
        Path | None, typer.Option(help="A trained model's folder, or a run file for its best reachable F1.")
    ] = None,
    confidence: Annotated[float, typer.Option(help="How sure the model must be to dispute a label.")] = 0.9,
    device: DeviceOption = "auto",
    show: Annotated[int, typer.Option(min=0, help="How many cases of each finding to print.")] = 5,
    as_json: JsonOption = False,
) -> None:
    """Find leaks, duplicates, bad spans and likely label errors."""
    from lab.corpus.audit import all_findings
    from lab.corpus.quality.label_errors import gazetteer_disagreements, inconsistent_labels

    data = read_aloud(corpus, language, read, scored=None if model else ())
    if data.language is None:
        print_note(
            "The language is unknown, so words and sentences are cut by generic rules. Give --language."
        )
    listed = gazetteer_disagreements(data, gazetteer) if gazetteer else []
    findings = [*all_findings(data), *inconsistent_labels(data), *listed]
    best, rows = {}, []
    if model:
        from lab.analysis.model_checks import check_with_model

        with show_progress() as progress:
            ceilings, disputes = check_with_model(data, model, confidence, device, progress)
        findings += disputes
        for split, ceiling in ceilings.items():
            scores, out_of_reach = ceiling.scores, ceiling.out_of_reach
            best[split] = {
                "micro_f1": scores.micro_f1,
                "macro_f1": scores.macro_f1,
                "out_of_reach": out_of_reach,
            }
            causes = ", ".join(f"{count} {cause}" for cause, count in out_of_reach.items())
            rows.append((split, scores.micro_f1, scores.macro_f1, causes))
    if as_json:
        print_json({"findings": [asdict(finding) for finding in findings], "best_reachable": best})
        return
    for finding in findings:
        typer.echo(f"{finding.title}: {len(finding.cases):,}")
        for case in finding.cases[:show]:
            typer.echo(f"    {printable(case)}")
    if not findings:
        typer.echo("The checks found nothing.")
    elif any(len(finding.cases) > show for finding in findings):
        print_note("To see more cases, raise --show or add --json.")
    if best:
        print_table(("Best reachable", "Micro F1", "Macro F1", "Out of reach"), rows)


def clean(
    corpus: CorpusArgument,
    out: OutArgument,
    rule: Annotated[list[str] | None, typer.Option(help="A rule's name. Repeatable. Default: all.")] = None,
    split: Annotated[
        list[str] | None, typer.Option(help="A split to clean. Repeatable. Default: train, or the only one.")
    ] = None,
    format: FormatOption = None,
    language: LanguageOption = None,
    read: ReadOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a copy with its labels corrected by rules, and show each change."""
    from lab.corpus import cleaning, writing
    from lab.corpus.reading import files_of
    from lab.corpus.splits import choose_split

    if writing.is_inside(out, corpus):
        raise LabError(f"{out} is inside {corpus}, and would be part of the corpus. Write to another path.")
    rules = cleaning.choose_rules(rule or ["all"])
    format = writing.check_target(out, files_of(corpus, **parse_read(read)), format, force, corpus)
    data = read_aloud(corpus, language, read)
    splits, changes = dict(data.splits), []
    chosen = {choose_split(name, splits) for name in split or (splits if len(splits) == 1 else ["train"])}
    for name in data.splits:
        if name in chosen:
            splits[name], made = cleaning.clean(splits[name], rules, data.language)
            changes += [(name, change) for change in made]
        else:
            print_note(f"{name} is copied unchanged.")
    for note in writing.write_corpus(replace(data, splits=splits), out, format, force):
        print_note(note)
    if as_json:
        print_json([{"split": name} | change.to_record() for name, change in changes])
    else:
        for name, change in changes:
            typer.echo(printable(f"{change.rule}: {name}/{change.document.id}: {change}"))
        counts = Counter(change.rule for _, change in changes)
        print_table(("Rule", "Changes"), [(name, counts[name]) for name in rules])
    print_note(f"Wrote {out}.")


def agree(
    first: Annotated[Path, typer.Argument(help="One annotation, in any format.")],
    second: Annotated[Path, typer.Argument(help="Another of the same texts, with the same ids.")],
    split: Annotated[str | None, typer.Option(help="The split to compare, in a corpus with several.")] = None,
    layers: Annotated[int, typer.Option(min=1, max=100, help="The fewest layers in the CoNLL scheme.")] = 1,
    language: LanguageOption = None,
    read: ReadOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how well two annotations agree: Cohen's kappa and span F1."""
    from lab.corpus.reading import joined
    from lab.corpus.tokens import Tokeniser
    from lab.scoring.agreement import agreement

    one, other = (read_aloud(path, language, read) for path in (first, second))
    sides = [
        corpus.split(split) if split and len(corpus.splits) > 1 else list(joined(corpus.splits))
        for corpus in (one, other)
    ]
    tokeniser = Tokeniser(one.language or other.language, one.pretokenised or other.pretokenised)
    result = agreement(sides[0], sides[1], tokeniser, layers)
    if result.left_out:
        print_note(f"Documents left out, since only one side annotates them: {result.left_out:,}.")
    if as_json:
        print_json(asdict(result))
        return
    print_table(("Type", "Span F1"), result.types.items())
    kappas = {"Kappa, CoNLL": result.conll_kappa, "Kappa, pyramidal": result.pyramidal_kappa}
    print_table(
        ("Measure", "Value"),
        [
            *((name, None if kappa is None else f"{kappa:.4f}") for name, kappa in kappas.items()),
            ("Span F1", result.span_f1),
            ("Documents", result.documents),
            ("Tokens", result.tokens),
            ("Layers", result.layers),
        ],
    )
