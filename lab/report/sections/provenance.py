"""Where the numbers came from: the runs, their notes, and what they ran on."""

from collections import Counter
from collections.abc import Iterable, Mapping

from lab.analysis.outputs import control_of_run
from lab.report.context import Report
from lab.report.section import ReportItem, Section, only_first, register_section
from lab.report.table import Cell, Label, Table
from lab.report.words import counted
from lab.runs.record import RunRecord

_MOST_NOTES = 12


@register_section("Notes from the runs")
def notes(report: Report, section: Section) -> None:
    """A control is meant to do badly, so its notes would give wrong advice."""
    counts = Counter(
        note for record in _records(report) if not control_of_run(record) for note in record.notes
    )
    section.gist = counted(len(counts), "note")
    section.add(*(f"{note} ({counted(count, 'run')})" for note, count in counts.most_common(_MOST_NOTES)))
    section.add(only_first(_MOST_NOTES, len(counts), "notes"))


@register_section("Provenance")
def provenance(report: Report, section: Section) -> None:
    study, records = report.study, _records(report)
    search = "grid"
    if study.sampler.kind == "tpe":
        search = (
            f"TPE, up to {counted(study.sampler.trials or 0, 'trial')} a variant, seed {study.sampler.seed}"
        )
    versions = _gathered(record.versions for record in records)
    facts = {
        "Seeds": ", ".join(map(str, study.seeds)),
        "Search": search + (f", with {study.pruner.kind} pruning" if study.pruner else ""),
        **{
            f"Data hash, {split}": digests
            for split, digests in _gathered(record.data for record in records).items()
        },
        **{
            name.capitalize(): values
            for name, values in _gathered(record.hardware for record in records).items()
        },
        "Versions": " · ".join(f"{name} {values}" for name, values in versions.items()),
    }
    section.gist = "seeds, data hashes, versions and runs"
    section.add(ReportItem("", Table(["", ""], [[name, value] for name, value in facts.items()]), ""))
    section.fold(ReportItem("runs", _runs_table(report), "The runs and their folders."))


def missing_runs(report: Report) -> Table | None:
    rows: list[list[Cell]] = [
        [
            trial.label,
            str(run.seed),
            f"{run.state}: {report.shareable(run.failure)}" if run.failure else run.state,
        ]
        for trial in (*report.results.trials, *report.results.finalists)
        for run in trial.runs
        if not (run.record or trial.is_pruned)
    ]
    return Table(["Setting", "Seed", "State"], rows) if rows else None


def _records(report: Report) -> list[RunRecord]:
    return [
        record for trial in (*report.results.trials, *report.results.finalists) for record in trial.records
    ]


def _gathered(mappings: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """The values that each key takes, so that a mix of versions or data shows."""
    gathered: dict[str, set[str]] = {}
    for mapping in mappings:
        for key, value in mapping.items():
            gathered.setdefault(key, set()).add(value)
    return {
        key: ", ".join(sorted(values)) if len(values) <= 3 else f"{len(values)} different ones"
        for key, values in gathered.items()
    }


def _runs_table(report: Report) -> Table:
    rows: list[list[Cell]] = [
        [
            Label(trial.label),
            str(run.seed),
            None if run.fold is None else run.fold + 1,
            getattr(run.record.dev, report.study.objective),
            run.record.best_epoch,
            round(run.record.seconds),
            f"runs/{run.id}",
        ]
        for trial in (*report.results.trials, *report.results.finalists)
        for run in trial.runs
        if run.record
    ]
    header = [
        "Setting",
        "Seed",
        "Fold",
        report.style.score(report.study.objective, "dev"),
        "Best epoch",
        "Seconds",
        "Folder",
    ]
    return Table(header, rows).without_empty_columns()
