"""An exported model's README, laid out as the Hugging Face Hub's model cards are. No torch here."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

import yaml

from lab import __version__
from lab.files import read_text, write_text
from lab.models.manifest import Manifest
from lab.models.parts import known_questions, renamed_types, whole_of
from lab.models.run_files import lineage_of
from lab.runs.folder import RunFolder
from lab.runs.record import RunRecord
from lab.scoring import Scores

CARD_FILE = "README.md"
_CREDIT = "Trained on "
_SNIPPET = """```python
import lab

model = lab.load_model("path/to/this/folder")
[document] = model.predict(["Your text."])
for mention in document.mentions:
    print(mention.start, mention.end, mention.type, document.quote(mention))
```"""


def write_card(folder: Path, source: Path) -> None:
    """For the copy in `folder` of the saved model `source`. The card names no local path."""
    manifest = Manifest.read(folder)
    metadata = {
        "language": manifest.language,
        "library_name": "mrc-lab",
        "pipeline_tag": "token-classification",
        "tags": ["named-entity-recognition", "nested-ner"],
    }
    paragraphs = [
        f"---\n{yaml.safe_dump(metadata, sort_keys=False)}---",
        "# A model for nested named entities",
        f"A {_code(manifest.settings.kind)} model for texts in {_code(manifest.language)}. "
        f"It was exported by MRC Lab {__version__}, which loads it:",
        _SNIPPET,
        *_sections(source, known_questions(folder), "##"),
        *_earlier_credits(source),
    ]
    write_text(folder / CARD_FILE, "\n\n".join(paragraphs) + "\n")


def add_to_card(folder: Path, source: Path, examples: Mapping[str, int] | None = None) -> None:
    """Describe an added part, given a taught one's mentions by type. What the card says already stays."""
    manifest = Manifest.read(source)
    paragraphs = [
        read_text(folder / CARD_FILE).rstrip(),
        f"## Added types: {', '.join(map(_code, manifest.questions))}",
        f"A {_code(manifest.settings.kind)} model that was adapted from the one above answers these, "
        "and changes no other answer.",
    ]
    if renamed := sorted(renamed_types(manifest)):
        paragraphs.append(f"They take the place of {', '.join(map(_code, renamed))}.")
    paragraphs += _sections(source, manifest.questions, "###")
    if examples:
        paragraphs.append(f"The examples' mentions: {_counts(examples, examples)}.")
    write_text(folder / CARD_FILE, "\n\n".join(paragraphs) + "\n")


def _sections(source: Path, questions: Mapping[str, str], heading: str) -> list[str]:
    record = _record_of(source)
    return [
        f"{heading} Types",
        "\n".join(_types(questions)),
        f"{heading} Scores",
        *(_scores(questions, record) if record else ["No scores were recorded for these types."]),
        f"{heading} Data",
        *_data(questions, record),
    ]


def _record_of(model: Path) -> RunRecord | None:
    """Of the run that scored this very model."""
    run = RunFolder(model.resolve().parent)
    return run.record if run.record_file.is_file() and run.model_folder == model.resolve() else None


def _types(questions: Mapping[str, str]) -> Iterator[str]:
    for name, question in questions.items():
        yield f"- {_code(name)}, asked for as {_code(question)}" if question else f"- {_code(name)}"


def _scores(questions: Mapping[str, str], record: RunRecord) -> Iterator[str]:
    splits = {"Dev": record.dev} | ({"Test": record.test} if record.test else {})
    yield (
        f"Exact-match F1 in percent, of one run ({_code(record.id)}, seed {record.settings['seed']}). "
        "Dev chose the model, so its scores may be a little high."
    )
    rows = [["", *splits], ["---", *["---:"] * len(splits)]]
    for label, name in ("Micro average", "micro_f1"), ("Macro average", "macro_f1"):
        rows.append([label, *(_number(getattr(scores, name)) for scores in splits.values())])
    for name in questions:
        rows.append(
            [_code(name).replace("|", r"\|"), *(_of_type(scores, name) for scores in splits.values())]
        )
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    yield "In brackets are the gold mentions. A type with a dash was not scored, and is in no average."


def _of_type(scores: Scores, name: str) -> str:
    of_type = scores.types.get(name)
    return f"{of_type.f1:.1f} ({of_type.gold})" if of_type and of_type.gold else "–"


def _number(score: float | None) -> str:
    return "–" if score is None else f"{score:.1f}"


def _data(types: Collection[str], record: RunRecord | None) -> Iterator[str]:
    yield _credit(record) or "No credit was recorded for the data. Name its authors and its licence here."
    if record and (counts := record.train_mentions):
        yield f"The run learnt from {sum(counts.values()):,} mentions of {len(counts)} types."
        if few_shot := [name for name in record.few_shot_types if name in types]:
            yield f"The few-shot types, with their mentions: {_counts(few_shot, counts)}."


def _counts(types: Iterable[str], counts: Mapping[str, int]) -> str:
    return ", ".join(f"{_code(name)} ({counts.get(name, 0)})" for name in types)


def _credit(record: RunRecord | None) -> str | None:
    if not (record and record.credit):
        return None
    return _CREDIT + re.sub(r"[\\`*_<>\[\]&]", r"\\\g<0>", " ".join(record.credit.split()))


def _earlier_credits(model: Path) -> list[str]:
    """Of the models that this one went on from: their runs' credits, or those on their cards."""
    credits = []
    for base in lineage_of(model)[:-1]:
        card = whole_of(base) / CARD_FILE
        lines = read_text(card).splitlines() if card.is_file() else [_credit(_record_of(base)) or ""]
        credits += [line for line in lines if line.startswith(_CREDIT) and line != _credit(_record_of(model))]
    return ["It started from an earlier model.", *dict.fromkeys(credits)] if credits else []


def _code(text: str) -> str:
    """A code span, within which Markdown and HTML stay text."""
    text = " ".join(text.split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
