"""The names of splits."""

import re
from collections.abc import Collection

from lab.errors import LabError

UNSPLIT = "all"
SPLITS = ("train", "dev", "test")
_SPLIT_BY_WORD = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation", "testa"), "dev"),
    **dict.fromkeys(("test", "testing", "testb"), "test"),
}
_WORD_BORDER = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z][a-z])")
_ENDING = re.compile(r"(set|data|dataset|split|file|corpus)$")
_HINT = re.compile(
    r"(?<!res)(?<!cons)train|(?<!la)(?<!con)(?<!pro)(?<!grea)test|dev(?![a-z])|valid|held.?out|hold.?out"
    r"|(?<![a-z])(eval|trn|tst)|^(support|query)\."
    r"|обуч|валид|проверк|(?<!про)тест|训练|測試|测试|验证|訓練|テスト|entrena|entraîn|treino|prueba"
)
_PREDICTIONS = re.compile(r"(?<![^\W_])(pred(s|ict\w*)?|submission|output)(?![^\W\d_])", re.IGNORECASE)
_COPY = re.compile(r"\b(copy|копия)\b", re.IGNORECASE)
_SHARD = re.compile(r"\d-of-\d|part|shard|chunk")
_ALTERNATIVE = re.compile(r"shot|seed|fold|way|run|\bv\d|_v\d")


def split_called(name: str) -> str | None:
    """The split that goes by exactly this name."""
    return _SPLIT_BY_WORD.get(_ENDING.sub("", name.lower()))


def split_mentioned(name: str) -> str | None:
    """The one split that a longer name such as `da_news_dev` mentions."""
    found = {split_called(word) for word in _WORD_BORDER.split(name)} - {None}
    return found.pop() if len(found) == 1 else None


def splits_among(names: Collection[str]) -> dict[str, str]:
    """The names that mention a split. So do `engtrain` and `engtest`, which differ in nothing else."""
    splits = {name: split for name in names if (split := split_mentioned(name))}
    for name in (name for name in names if "train" in name and name not in splits):
        twins = {name.replace("train", word): split for word, split in _SPLIT_BY_WORD.items()}
        if len(found := twins.keys() & names) > 1:
            splits |= {twin: twins[twin] for twin in found}
    return splits


def hints_at_split(name: str) -> bool:
    """Whether a name such as `mytest` or `heldout` may stand for a split."""
    return bool(_HINT.search(name.lower()))


def is_original(name: str, predicted: bool) -> bool:
    """Where gold, its copies and predictions share a folder, none may pass for another."""
    return not _COPY.search(name) and bool(_PREDICTIONS.search(name)) == predicted


def names_a_shard(name: str) -> bool:
    return bool(_SHARD.search(name.lower()))


def are_shards(names: list[str]) -> bool:
    """train_5 and train_10, or train_seed1 and train_seed2, are to be chosen from and not joined."""
    if len({re.sub(r"\d+", "0", name) for name in names}) > 1:
        return False
    numbers = zip(*([*map(int, re.findall(r"\d+", name))] for name in names), strict=True)
    varying = [sorted(column) for column in numbers if len(set(column)) > 1]
    count_up = varying in ([[*range(len(names))]], [[*range(1, len(names) + 1)]])
    return names_a_shard(names[0]) or (count_up and not _ALTERNATIVE.search(names[0].lower()))


def choose_split(name: str, available: Collection[str]) -> str:
    """The key, among a corpus's, of the split that the user named."""
    split = split_called(name) or name
    if split not in available:
        raise LabError(f"The corpus has no '{name}' split. It has: {', '.join(available)}.")
    return split
