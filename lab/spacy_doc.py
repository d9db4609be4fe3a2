"""A document as spaCy's `Doc`."""

from itertools import pairwise
from typing import TYPE_CHECKING

from lab.document import Document
from lab.errors import LabError, import_extra

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

SPANS_KEY = "sc"  # where spaCy's span categoriser and displaCy keep overlapping spans


def to_spacy(document: Document, nlp: "Language | str" = "xx") -> "Doc":
    """`nlp` is a pipeline or a language's code, and gives the tokens. Any that a mention cuts is split.

    Every mention is in `doc.spans["sc"]`, with the confidences in its `attrs["scores"]`. The fragments of
    a discontinuous one are spans with the same `id_`. `doc.ents` can't overlap, so it has the longest.
    """
    spacy = import_extra("spacy", "'mrc-lab[spacy]'", "A spaCy Doc")
    try:
        pipeline = spacy.blank(nlp) if isinstance(nlp, str) else nlp
    except ImportError as error:
        raise LabError(f"spaCy has no tokenizer for '{nlp}'. 'xx' serves any language. {error}") from error
    doc = _tokenised(document, pipeline)
    spans, scores = [], []
    for number, mention in enumerate(document.mentions or (), 1):
        for start, end in mention.spans:
            spans.append(doc.char_span(start, end, mention.type, span_id=str(number)))
            scores.append(mention.confidence)
    if document.mentions is not None:
        attributes = {} if None in scores else {"scores": scores}
        doc.spans[SPANS_KEY] = spacy.tokens.SpanGroup(doc, name=SPANS_KEY, attrs=attributes, spans=spans)
        confidence = dict(zip(spans, scores, strict=True))  # among spans of one length, the first is kept
        doc.ents = spacy.util.filter_spans(sorted(spans, key=lambda span: -(confidence[span] or 0)))
    doc.user_data["id"] = document.id
    return doc


def _tokenised(document: Document, pipeline: "Language") -> "Doc":
    from spacy.tokens import Doc

    text = document.text
    starts = {start for mention in document.mentions or () for start, _ in mention.spans}
    ends = {end for mention in document.mentions or () for _, end in mention.spans}
    borders = starts | ends
    for token in pipeline.tokenizer(text):
        borders |= {token.idx, token.idx + len(token)}
    words: list[str] = []
    spaces: list[bool] = []
    for start, end in pairwise(sorted(borders | {0, len(text)})):
        # A lone space is no token, unless a mention begins or ends with it.
        if text[start:end] == " " and spaces and not spaces[-1] and start not in starts and end not in ends:
            spaces[-1] = True
        else:
            words.append(text[start:end])
            spaces.append(False)
    return Doc(pipeline.vocab, words, spaces)
