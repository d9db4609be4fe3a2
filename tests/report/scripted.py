"""Whole studies of runs that find each mention by chance, at a scripted rate."""

import random
from dataclasses import replace

from lab.corpus.formats import native
from lab.document import Mention
from lab.scoring import score
from lab.study.file import read_study
from lab.study.planning import plan_at
from lab.study.results import read_results
from lab.workspace import Workspace
from tests.study.helpers import write_run


def finish_study(path, recall):
    """`recall` takes a run's settings and a type."""
    study, workspace = read_study(path), Workspace(path.parent)
    for result in read_results(study, workspace).trials:
        first = plan_at(study.variants[result.trial.variant], result.trial.values, study.seeds[0])
        for seed in study.seeds:
            write_chance_run(first.with_seed(seed), workspace.runs, recall, f"{result.label} {seed}")
    return read_results(study, workspace)


def write_chance_run(plan, runs, recall, luck):
    folder, draw = write_run(plan, runs, 0, 0), random.Random(luck).random
    record = folder.record

    def guesses(mention):
        if draw() < recall(plan.settings, mention.type):
            return [mention]
        return (
            [Mention(mention.start, mention.end - 1, mention.type)]
            if mention.end - mention.start > 1 and draw() < 0.3
            else []
        )

    for split in ("dev", "test") if plan.settings.score_test else ("dev",):
        gold = plan.labelled(split)
        predicted = [
            replace(each, mentions=tuple(m for g in each.mentions for m in guesses(g))) for each in gold
        ]
        native.write(predicted, folder.predictions_file(split))
        setattr(record, split, score(gold, predicted, plan.corpus.few_shot_types))
    record.history = [record.history[0].model_copy(update={"dev": record.dev.summary()})]
    record.trunk = plan.trunk and plan.trunk.id
    folder.write_record(record)
    folder.drop_weights()
