"""An exported model's README, laid out as the Hugging Face Hub's model cards are. No torch here."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import yaml

from lab import __version__
from lab.files import write_text
from lab.models.manifest import Manifest, known_questions
from lab.runs.folder import RunRecord
from lab.scoring import Scores

CARD_FILE = "README.md"
_SNIPPET = """```python
import lab

model = lab.load_model("path/to/this/folder")
[document] = model.predict(["Your text."])
for mention in document.mentions:
    print(mention.start, mention.end, mention.type, document.quote(mention))
```"""


def write_card(folder: Path, record: RunRecord | None) -> None:
    """`record` is that of the run which scored this very model, if any did. The card names no local path."""
    manifest, questions = Manifest.read(folder), known_questions(folder)
    metadata = {
        "language": manifest.language,
        "library_name": "mrc-lab",
        "pipeline_tag": "token-classification",
        "tags": ["named-entity-recognition", "nested-ner"],
    }
    parts = [
        f"---\n{yaml.safe_dump(metadata, sort_keys=False)}---",
        "# A model for nested named entities",
        f"A {_code(manifest.settings.kind)} model that finds {len(questions)} types of entity in "
        f"texts in {_code(manifest.language)}. It was exported by MRC Lab {__version__}, which loads it:",
        _SNIPPET,
        "## Types",
        "\n".join(_types(questions)),
        "## Scores",
        *(_scores(questions, record) if record else ["No scores were recorded for this model."]),
        "## Data",
        *_data(record),
    ]
    write_text(folder / CARD_FILE, "\n\n".join(parts) + "\n")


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


def _data(record: RunRecord | None) -> Iterator[str]:
    if record and record.credit:
        yield "Trained on " + re.sub(r"[\\`*_<>\[\]&]", r"\\\g<0>", " ".join(record.credit.split()))
    else:
        yield "No credit was recorded for the training data. Name its authors and its licence here."
    if record and record.train_mentions:
        counts = record.train_mentions
        yield f"The run learnt from {sum(counts.values()):,} mentions of {len(counts)} types."
        if record.trunk:
            yield f"It was adapted from the run {_code(record.trunk)}, which learnt any other types."
        if few_shot := [f"{_code(name)} ({counts.get(name, 0)})" for name in record.few_shot_types]:
            yield f"The few-shot types, with their mentions: {', '.join(few_shot)}."


def _code(text: str) -> str:
    """A code span, within which Markdown and HTML stay text."""
    text = " ".join(text.split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
