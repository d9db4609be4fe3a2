"""A tiny nested corpus, and a tiny encoder whose vocabulary knows it."""

import json
import random
import re
import string
from pathlib import Path
from typing import Any

from lab.document import Document, Mention

PEOPLE = ["Анна Белова", "Игорь Котов", "Олег", "Мария Зуева", "Вера"]
CITIES = ["Тулы", "Омска", "Казани", "Сочи"]
PATTERNS = [
    "[PERSON {person}] теперь [PROFESSION мэр [CITY {city}]].",
    "Вчера [PROFESSION губернатор] приехал из [CITY {city}].",
    "[PERSON {person}], [PROFESSION врач] из [CITY {city}], молчит.",
    "Говорит [PERSON {person}].",
    "Сегодня идёт дождь.",
]
WORDS = sorted(
    set(re.findall(r"[А-яё]+", " ".join(PEOPLE + CITIES + PATTERNS) + " это сущности такие как Ту"))
)
LETTERS = sorted({*map(chr, range(ord("А"), ord("я") + 1)), *"ёЁ«»—", *string.printable.strip()})
QUESTIONS = {"CITY": "Казани", "PERSON": "Олег", "PROFESSION": "мэр"}
SHAPE: dict[str, Any] = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 64,
    "max_position_embeddings": 512,
}


def parse(marked: str, id: str = "doc") -> Document:
    """The document for a text such as `[PROFESSION мэр [CITY Тулы]]`."""
    text, opened, mentions = "", [], []
    for part in re.split(r"(\[[A-Z]+ |\])", marked):
        if re.fullmatch(r"\[[A-Z]+ ", part):
            opened.append((len(text), part[1:-1]))
        elif part == "]":
            start, kind = opened.pop()
            mentions.append(Mention(start, len(text), kind))
        else:
            text += part
    return Document(id, text, tuple(mentions))


def make_documents(count: int, seed: int) -> list[Document]:
    draw = random.Random(seed).choice
    marked = (
        PATTERNS[at % len(PATTERNS)].format(person=draw(PEOPLE), city=draw(CITIES)) for at in range(count)
    )
    return [parse(text, f"{seed}-{at}") for at, text in enumerate(marked)]


def build_bert(folder: Path) -> Path:
    """Laid out as RuBERT is: pytorch_model.bin with a pretraining head, vocab.txt, and no length limit."""
    import torch
    from transformers import BertConfig, BertForPreTraining

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted({*WORDS, *LETTERS})]
    pieces += [f"##{letter}" for letter in LETTERS]
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": False}))
    config = BertConfig(vocab_size=len(pieces), **SHAPE)
    config.save_pretrained(folder)
    torch.manual_seed(0)
    torch.save(BertForPreTraining(config).state_dict(), folder / "pytorch_model.bin")
    return folder
