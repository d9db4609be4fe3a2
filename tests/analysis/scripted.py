"""Whole studies of runs whose confidence in each mention is drawn around a scripted level."""

import random
from dataclasses import replace

from scipy.special import expit

from lab.corpus.formats import native
from lab.scoring import rank_candidates, score
from lab.scoring.thresholds import keep_confident
from lab.study.file import read_study
from lab.study.folder import StudyFolder
from lab.study.planning import Planner
from lab.study.results import read_results
from lab.study.trials import refresh_trials
from lab.workspace import Workspace
from tests.study.helpers import write_run


def finish_ranked_study(path, level, shift=lambda plan: 0):
    """`level` takes a run's plan, a type and a mention's text, and gives the logit of a true mention.

    Each has a wrong twin around a logit of -1. `shift` moves all of a run's logits, which only F1 feels.
    """
    study, workspace = read_study(path), Workspace(path.parent)
    planner = Planner(study)
    for result in read_results(study, workspace).trials:
        for number, plan in enumerate(planner.plans_of(result.trial)):
            write_ranked_run(plan, workspace.runs, level, shift(plan), luck=f"{result.label} {number}")
    folder = StudyFolder(workspace, study.name)
    refresh_trials(planner, state := folder.read_for(study.file))
    folder.write(state)
    return read_results(study, workspace)


def pieces(question):
    """Only short or long, as the padded control is as long as what it matches."""
    return 10 if " " in question else 1


def write_ranked_run(plan, runs, level, shift, luck):
    folder, draw = write_run(plan, runs, 0, 0), random.Random(luck).gauss
    record = folder.record

    def with_candidates(document):
        mentions = []
        for mention in document.mentions:
            logit = level(plan, mention.type, document.quote(mention))
            mentions.append(replace(mention, confidence=float(expit(draw(logit + shift, 1)))))
            mentions.append(
                replace(mention, end=mention.end + 1, confidence=float(expit(draw(shift - 1, 1))))
            )
        fitting = (mention for mention in mentions if mention.end <= len(document.text))
        return replace(document, mentions=tuple(fitting))

    for split in ("dev", "test") if plan.settings.score_test else ("dev",):
        gold = plan.labelled(split)
        candidates = list(map(with_candidates, gold))
        predicted = [keep_confident(document, {}, 0.5) for document in candidates]
        ranking = rank_candidates(gold, candidates)
        ranking.save(folder.ranking_file(split))
        native.write(predicted, folder.predictions_file(split))
        setattr(record, split, score(gold, predicted, plan.corpus.few_shot_types, ranking))
    record.history = [record.history[0].model_copy(update={"dev": record.dev.summary()})]
    record.question_pieces = {name: pieces(text) for name, text in plan.questions.items()}
    folder.write_record(record)
    folder.drop_weights()
