import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.document import Document, Mention
from lab.errors import LabError
from lab.spacy_doc import to_spacy
from tests.tiny import parse

spacy = pytest.importorskip("spacy")
NLP = spacy.blank("xx")


def quoted(spans):
    return [(span.text, span.label_) for span in spans]


def test_nested_mentions_are_spans_and_the_longest_are_entities():
    doc = to_spacy(parse("[PERSON Ту]154 и [PROFESSION мэр [CITY Тулы]]."))
    assert [token.text for token in doc] == ["Ту", "154", "и", "мэр", "Тулы", "."]
    assert quoted(doc.spans["sc"]) == [("Ту", "PERSON"), ("мэр Тулы", "PROFESSION"), ("Тулы", "CITY")]
    assert quoted(doc.ents) == [("Ту", "PERSON"), ("мэр Тулы", "PROFESSION")]
    assert "PROFESSION" in spacy.displacy.render(doc, style="span")


def test_fragments_share_an_id_and_confidences_survive_saving():
    mentions = (
        Mention.from_spans([(0, 4), (12, 16)], "A", 0.5),
        Mention(7, 11, "A", (), 0.6),
        Mention(7, 11, "B", (), 0.9),
    )
    doc = spacy.tokens.Doc(NLP.vocab).from_bytes(
        to_spacy(Document("d", "left & side part", mentions), NLP).to_bytes()
    )
    assert [(span.text, span.id_) for span in doc.spans["sc"]] == [
        ("left", "1"),
        ("part", "1"),
        ("side", "2"),
        ("side", "3"),
    ]
    assert list(doc.spans["sc"].attrs["scores"]) == [0.5, 0.5, 0.6, 0.9]
    assert quoted(doc.ents) == [("left", "A"), ("side", "B"), ("part", "A")]


@given(st.text("аб. \n😀\u00ad", max_size=12), st.lists(st.tuples(st.integers(0, 12), st.integers(1, 12))))
def test_the_text_and_every_offset_are_kept(text, places):
    mentions = tuple(Mention(start, start + size, "A") for start, size in places if start + size <= len(text))
    document = Document("d", text, mentions)
    doc = to_spacy(document, NLP)
    assert doc.text == text
    assert [(span.start_char, span.end_char) for span in doc.spans["sc"]] == [
        (mention.start, mention.end) for mention in document.mentions
    ]


def test_an_unannotated_text_has_no_spans_and_an_unknown_language_is_named():
    assert "sc" not in to_spacy(Document("d", "Текст."), NLP).spans
    with pytest.raises(LabError, match="no tokenizer for 'qq'"):
        to_spacy(Document("d", "Текст."), "qq")
