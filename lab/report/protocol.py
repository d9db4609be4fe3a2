"""How a study's runs depart from plain training on the whole corpus."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lab.report.context import Report
from lab.runs.settings import RunSettings


def departures(report: Report) -> list[str]:
    """As phrases in the report's language. There are none for plain full training."""
    runs = [report.settings(trial) for trial in report.trials]
    values = {
        key: ", ".join(map(str, sorted({getattr(run.data, key) for run in runs} - {None})))
        for key in ("shots", "train_documents", "dev_documents")
    }
    counts = Counter(phrase for run in runs for phrase in _departures(run, report.study.type_folds))
    say, phrases = report.style.say, []
    for phrase, count in counts.items():
        text = say(phrase, folds=report.study.type_folds, **values)
        if count < len(runs):
            text += " " + say("(in {count} of {total} settings)", count=count, total=len(runs))
        phrases.append(text)
    return phrases


def _departures(run: RunSettings, folds: int) -> Iterator[str]:
    """Each phrase has the values of the whole study, so that a search gives one phrase."""
    if folds:
        yield "the types form {folds} folds, each of which is few-shot in turn"
    if getattr(run.model, "start_from", None):
        yield "runs start from a model that was trained earlier"
    if getattr(run.model, "trunk", None):
        yield "a trunk learns the frequent types once, and the seeds vary only its adaptation"
    if run.model.asked == "few_shot" and not folds:
        yield "only the few-shot types are asked and scored"
    elif run.model.asked not in ("all", "few_shot"):
        yield "only some of the types are asked and scored"
    if run.data.shots is not None:
        yield "train keeps k = {shots} mentions of each few-shot type, drawn anew for each seed"
        if run.data.cut_dev:
            yield "dev is cut to the same budget"
    if run.model.tune_thresholds != "none":
        yield "thresholds are tuned on dev, each dev document's on the others"
    if run.data.train_documents:
        yield "train is limited to {train_documents} documents"
    if run.data.dev_documents:
        yield "dev is limited to {dev_documents} documents"
    if run.data.extra:
        yield "train is joined by extra corpora"


def encoders(report: Report) -> list[str]:
    """A folder's place is not for a shared page."""
    names = {getattr(report.settings(trial).model, "encoder", None) for trial in report.trials}
    return sorted({Path(name).name for name in names if name})


def caption_protocol(report: Report) -> str:
    """What a paper's reader must know of the runs behind a table or figure."""
    say, seeds = report.style.say, len(report.study.seeds)
    sentences = [
        say("Exact match in percent; settings are chosen on dev."),
        say("Seeds: {seeds}.", seeds=seeds),
    ]
    if names := encoders(report):
        sentences.append(say("Encoder: {names}.", names=", ".join(names)))
    protocol = "; ".join(departures(report)) or say("training on the whole train split")
    return " ".join([*sentences, say("Protocol: {protocol}.", protocol=protocol)])
