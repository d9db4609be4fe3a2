"""Scripted studies of the shapes that the lab is for, on a corpus with long names of types."""

import random

from lab.corpus.formats import native
from lab.document import Document, Mention
from tests.analysis.scripted import finish_ranked_study
from tests.study.helpers import TEMPLATE, N, write_study

TYPES = ["PROFESSION", "STATE_OR_PROVINCE", "WORK_OF_ART", "ORGANIZATION", "CITY", "LAW"]
TEMPLATES = ["keyword", "definition", "examples", "components", "definition_examples"]
CONTROLS = ["empty", "swapped", "padded", "absent_terms"]
WORDS = "берег ветер город дождь завод камень лампа море облако поле река стол туман улица холм".split()  # noqa: SIM905


def write_corpus(folder, types=TYPES):
    draw = random.Random(0)
    for split, count in ("train", 8), ("dev", 8), ("test", 8):
        documents = []
        for number in range(count):
            text, mentions = f"{split} {number}.", []
            for place, name in enumerate(types):
                for _ in range(1 + 6 // (place + 2)):
                    words = " ".join(draw.sample(WORDS, draw.choice([1, 1, 2])))
                    mentions.append(Mention(len(text) + 5, len(text) + 5 + len(words), name))
                    text += f" Вот {words} здесь."
            documents.append(Document(f"{split}-{number}", text, tuple(mentions)))
        native.write(documents, folder / "corpus" / f"{split}.jsonl")


def level(plan, name, _):
    """A definition helps, a long question hurts, and a control that spoils the meaning hurts most."""
    questions, shots = plan.settings.model.questions, plan.settings.data.shots
    is_long = questions.pad_to or (questions.lists_terms and questions.n == 10)
    meaning = {"swapped": -1.5, "empty": -3}.get(questions.control, 0)
    return meaning + 1.5 * (questions.template == "definition") - bool(is_long) + min(shots or 0, 5) / 5 - 0.5


def wordings_study(folder, encoder, types=TYPES, templates=TEMPLATES, sizes=(2, 5, 10), **keys):
    """The paper's wordings and the controls, over type folds."""
    write_corpus(folder, types)
    keys = {"seeds": [1, 2], "type_folds": 2, "controls": CONTROLS, "objective": "few_shot_macro_f1"} | keys
    search = {TEMPLATE: list(templates), N: list(sizes)}
    data = {"shots": 5, "glossary": "nerel"}
    path = write_study(folder, encoder=encoder, data=data, model={"trunk": True}, search=search, **keys)
    return with_lengths(finish_ranked_study(path, level))


def with_lengths(results):
    """Ten terms are long, and so is the filler that matches them."""
    for trial in results.trials:
        is_long = "n=10" in trial.label or "padded" in trial.label
        for run in trial.runs:
            run.record.question_pieces = dict.fromkeys(run.record.questions, 60 if is_long else 20)
            run.folder.write_record(run.record)
    return results


def shots_study(folder):
    """A learning curve for each of two variants."""
    write_corpus(folder)
    path = write_study(
        folder,
        data={"few_shot_types": TYPES[:3], "glossary": "nerel"},
        model={"trunk": True, "questions": {"template": "definition"}},
        search={"data.shots": [0, 1, 5]},
        variants={"names_alone": {"set": {TEMPLATE: "keyword"}}},
        seeds=[1, 2, 3],
        objective="few_shot_macro_f1",
    )
    return finish_ranked_study(path, level)
