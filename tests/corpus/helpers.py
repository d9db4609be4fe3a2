import json
from dataclasses import replace

from tests.tiny import parse


def as_sentence(document):
    return replace(document, sentences=((0, len(document.text)),))


def sentence(marked, id="1"):
    """The document that a format of tokens gives."""
    return as_sentence(parse(marked, id))


def save(path, content):
    """Text as it is, and a list as JSON lines."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = content if isinstance(content, str) else "".join(json.dumps(record) + "\n" for record in content)
    path.write_bytes(lines.encode())
    return path


def contents(documents):
    """Each text with its mentions as (quote, type), or None where it is unannotated."""
    return [
        (document.text, document.mentions and [(document.quote(m), m.type) for m in document.mentions])
        for document in documents
    ]
