"""Study files, and run folders with scripted scores, for tests that are not about training."""

from collections import Counter
from dataclasses import replace

import optuna
import yaml
from optuna.storages.journal import JournalFileBackend

from lab.corpus.formats import native
from lab.document import Document, Mention
from lab.models.run_files import MANIFEST_FILE
from lab.runs.folder import Epoch, RunFolder, RunRecord
from lab.scoring import score
from lab.study.folder import StudyFolder

TEMPLATE, N, DROPOUT = "model.questions.template", "model.questions.n", "model.training.dropout"
EPOCHS = 2  # of a scripted run


def dropout(plan):
    return plan.settings.model.training.dropout


def tpe(trials):
    return {"kind": "tpe", "trials": trials}


def optuna_trials(workspace, variant="base"):
    storage = optuna.storages.JournalStorage(JournalFileBackend(str(StudyFolder(workspace, "trial").journal)))
    return optuna.load_study(study_name=f"trial/{variant}", storage=storage).trials


def write_study(folder, corpus="corpus", encoder="some/encoder", data=None, model=None, **keys):
    base = {
        "data": {"path": str(corpus), "language": "ru"} | (data or {}),
        "model": {"kind": "one_pass", "encoder": str(encoder), "training": {"epochs": 2}} | (model or {}),
    }
    study = {"name": "trial", "base": base, "objective": "micro_f1"} | keys
    path = folder / f"{study['name'] if study['name'].isalnum() else 'study'}.yaml"
    path.write_text(yaml.safe_dump(study, allow_unicode=True, sort_keys=False), encoding="utf-8")
    return path


def write_run(plan, runs, dev, test=0.5, on_epoch=None):
    """A complete run that finds these shares of the gold, or of each type. Its best epoch is the first."""
    folder = RunFolder.of(plan, runs)

    def predict(split, share, scale=1):
        gold = plan.labelled(split)
        everything = [(text.id, mention) for text in gold for mention in text.mentions]
        groups = [(everything, share)]
        if isinstance(share, dict):
            groups = [
                ([each for each in everything if each[1].type == name], its) for name, its in share.items()
            ]
        found = [each for group, its in groups for each in group[: round(scale * its * len(group))]]
        predicted = [replace(text, mentions=tuple(m for id, m in found if id == text.id)) for text in gold]
        native.write(gold, folder.gold_file(split))
        native.write(predicted, folder.predictions_file(split))
        return score(gold, predicted, plan.corpus.few_shot_types)

    last, best = predict("dev", dev, scale=0.5), predict("dev", dev)
    history = [
        Epoch(epoch=at, loss=1 / at, seconds=1, dev=(last if at > 1 else best).summary())
        for at in range(1, EPOCHS + 1)
    ]
    for epoch in history if on_epoch else ():
        on_epoch(epoch.model_copy(update={"is_last": epoch.epoch == EPOCHS}))
    folder.model_folder.mkdir(exist_ok=True)
    (folder.model_folder / MANIFEST_FILE).write_text("{}")
    record = RunRecord(
        id=plan.id,
        trunk=plan.trunk and plan.trunk.id,
        settings=plan.settings.model_dump(mode="json"),
        questions=plan.questions,
        data=plan.corpus.digests,
        few_shot_types=list(plan.corpus.few_shot_types),
        train_mentions=Counter(each.type for text in plan.labelled("train") for each in text.mentions),
        versions={"torch": "2.13.0"},
        hardware={"device": "CPU"},
        best_epoch=1,
        seconds=2,
        history=history,
        dev=best,
        test=predict("test", test) if plan.settings.score_test else None,
        out_of_reach={},
    )
    folder.write_record(record)
    return folder


def skip_drawing(monkeypatch):
    """Laying figures out and drawing them is most of a report's time."""
    monkeypatch.setattr("matplotlib.layout_engine.ConstrainedLayoutEngine.execute", lambda *_: None)
    monkeypatch.setattr("lab.report.chart.Chart.render", lambda *_: b"")


def write_odd_corpus(folder, types, train=1, dev=1):
    for split, count in (("train", train), ("dev", dev)):
        documents = [
            Document(f"{split}-{at}-{copy}", f"Говорит Анна, {split} {at} {copy}.", (Mention(8, 12, name),))
            for at, name in enumerate(types)
            for copy in range(count)
        ]
        native.write(documents, folder / f"{split}.jsonl")
    return folder
