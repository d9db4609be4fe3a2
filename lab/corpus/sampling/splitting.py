"""Seeded splits for a corpus that has no dev."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence

from lab.corpus.settings import SplitSettings
from lab.document import Document, annotated
from lab.errors import LabError


def split_documents(
    documents: Sequence[Document], settings: SplitSettings, parents: Mapping[str, str]
) -> dict[str, tuple[Document, ...]]:
    """Chosen by the seed and the texts alone, so order doesn't matter and copies of a text stay together.

    So do the sentences to whose ids `parents` gives the same document.
    """
    sentences = defaultdict(list)
    for document in documents:
        if document.id in parents:
            sentences[parents[document.id]].append(document.text)
    wholes = {parent: "\n".join(texts) for parent, texts in sentences.items()}
    whole = {d.id: wholes[parents[d.id]] if d.id in parents else d.text for d in documents}
    texts = sorted(
        {whole[document.id] for document in annotated(documents)},
        key=lambda text: hashlib.sha256(f"{settings.seed} {text}".encode()).digest(),
    )
    test, dev = (max(1, round(share * len(texts))) if share else 0 for share in (settings.test, settings.dev))
    if len(texts) <= test + dev:
        raise LabError(
            f"The corpus has no dev split, and its {len(texts)} distinct annotated documents are too few "
            "to make one. Add documents, or cut long ones with `lab data convert --sentences`."
        )
    held_out = dict.fromkeys(texts[:test], "test") | dict.fromkeys(texts[test : test + dev], "dev")
    return {
        name: tuple(d for d in documents if held_out.get(whole[d.id], "train") == name)
        for name in ("train", "dev", "test")[: 3 if test else 2]
    }
