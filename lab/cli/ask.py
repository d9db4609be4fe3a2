"""`lab ask`."""

from pathlib import Path
from typing import Annotated

import typer

from lab.cli.common import JsonOption, print_data, print_json, print_note, print_table, show_progress
from lab.cli.data import ReadOption, parse_read
from lab.cli.run import DeviceOption, ModelFolder, ThresholdOption
from lab.cli.score import print_type_scores
from lab.errors import LabError


def ask(
    folder: ModelFolder,
    question: Annotated[
        list[str], typer.Option("--question", "-q", metavar="[TYPE=]QUESTION", help="Repeatable.")
    ],
    text: Annotated[str | None, typer.Argument(help="The text to find the answers in.")] = None,
    corpus: Annotated[Path | None, typer.Option(help="Score the answers on this corpus instead.")] = None,
    split: Annotated[str | None, typer.Option(help="Its split: dev by default, or its only one.")] = None,
    threshold: ThresholdOption = None,
    device: DeviceOption = "auto",
    read: ReadOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a new wording or a new type at once, with no training."""
    from lab.corpus import read_corpus
    from lab.corpus.formats.native import to_line
    from lab.corpus.splits import UNSPLIT
    from lab.document import Document
    from lab.models.parts import known_questions
    from lab.models.run_files import find_model
    from lab.runs import ask as asking
    from lab.runs import load_model
    from lab.runs.api import check_reader
    from lab.runs.folder import RunFolder

    if (text is None) == (corpus is None) or (split and corpus is None):
        raise LabError("Give either a text, or a labelled --corpus and its --split.")
    check_reader(folder, folder)
    if corpus is not None:
        labelled = read_corpus(corpus, **parse_read(read))
        for note in labelled.notes:
            print_note(note)
        split = split or ("dev" if len(labelled.splits) > 1 else next(iter(labelled.splits)))
        questions = asking.parse_questions(question, labelled.all_types)
        gold = asking.gold_for(questions, labelled.split(split))
        model, run = load_model(folder, device), RunFolder(folder)
        if UNSPLIT in labelled.splits:
            print_note("The corpus has no splits and is scored whole, with any part that trained the model.")
        readers = (model.asking({name: wording}) for name, wording in questions.items())
        tuned = {name: value for reader in readers for name, value in reader.thresholds.items()}
        if threshold is None and tuned:
            listed = ", ".join(f"{name} {value}" for name, value in tuned.items())
            print_note(
                f"The run's own wordings keep the thresholds that were tuned on dev: {listed}. "
                "That flatters them there. To compare wordings, give --threshold."
            )
        few_shot = run.record.few_shot_types if run.record_file.is_file() else labelled.few_shot_types
        with show_progress() as progress:
            scores = asking.score_questions(model, questions, gold, threshold, progress, few_shot)
        print_json(scores.model_dump()) if as_json else print_type_scores(scores)
        return
    questions = asking.parse_questions(question, known_questions(find_model(folder)))
    model = load_model(folder, device)
    helped = [name for name in questions if model.asking({name: questions[name]}).has_prototype(name)]
    if helped:
        print_note(
            f"Resemblance to the training mentions adds to the confidence of {', '.join(helped)}. "
            "To see what a question finds alone, ask it under another name."
        )
    [answered] = asking.ask(model, questions, [Document("text", text or "")], threshold)
    if as_json:
        print_data(to_line(answered))
    elif answered.mentions:
        rows = ((m.type, answered.quote(m), m.start, m.end, m.confidence) for m in answered.mentions)
        print_table(("Type", "Answer", "Start", "End", "Confidence"), rows)
    else:
        typer.echo("No answer passes the threshold. A lower --threshold shows less confident ones.")
