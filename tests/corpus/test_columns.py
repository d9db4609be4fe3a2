"""Which columns of a CoNLL file are read, and where the lab stops instead."""

import json

import pytest

from lab.corpus import load_corpus, read_corpus
from lab.errors import LabError
from tests.corpus.helpers import contents, save

WORDS = ["Ada", "Moss", "left", "Eskley", "today"]
TAGS = ["B-PER", "I-PER", "O", "B-LOC", "O"]
RIGHT = [("Ada Moss left Eskley today", [("Ada Moss", "PER"), ("Eskley", "LOC")])]
NUMBERS = ["1", "2", "3", "4", "5"]
BLANK = ["_"] * 5
SENTENCE_IDS = ["s1"] * 5 + ["s2"] * 5


def table(*columns, gap="\t"):
    columns = [column.split() if isinstance(column, str) else column for column in columns]
    return "".join(gap.join(row) + "\n" for row in zip(*columns, strict=True))


def read(folder, content, name="a.conll", **said):
    return contents(read_corpus(save(folder / name, content), **said).split("all"))


TABLES = {
    "io": table(WORDS, "PER PER O LOC O"),
    "tags first": table(TAGS, WORDS),
    "layers first": table(["O"] * 5, TAGS, WORDS),
    "quoted": table(*([f'"{cell}"' for cell in column] for column in (WORDS, TAGS))),
    "io first": table("PER PER O LOC O", WORDS),
    "underscores": table(WORDS, "B_PER I_PER O B_LOC O"),
    "suffixes": table(WORDS, "PER_B PER_I - LOC_B -"),
    "annotator": table(NUMBERS, WORDS, TAGS, ["-"] * 5, "kim kim - kim -"),
    "universal ner": table(NUMBERS, WORDS, TAGS, "- - - - B-OTH", "kim kim - kim kim"),
    "placeholders": "# id 7\tdomain=en\n" + table(WORDS, BLANK, BLANK, TAGS, gap=" "),
    "sentence ids": table(["news"] * 5, NUMBERS, WORDS, TAGS),
    "token ids": table([f"s1_{number}" for number in NUMBERS], WORDS, TAGS),
    "offsets": table(WORDS, "0 4 9 14 21", "3 8 13 20 26", TAGS),
    "german chunks": table(WORDS, "NE NE VV NE ADV", "I-NC I-NC I-VC I-NC O", TAGS, gap=" "),
    "heading": "sentence\tword\tlabel\n" + table(["1"] * 5, WORDS, TAGS),
    "misc": table(
        NUMBERS, WORDS, WORDS, *[BLANK] * 6, "name=B-PER name=I-PER _ SpaceAfter=No|name=B-LOC name=O"
    ),
    "misc with chunks": table(NUMBERS, WORDS, [f"Chunk=B-NP|NER={tag}" for tag in TAGS]),
    "misc with no key": table(NUMBERS, WORDS, "B-PER I-PER|SpaceAfter=No O B-LOC O"),
    "wikiann": table([f"en:{word}" for word in WORDS], TAGS),
    "numbered mentions": table(WORDS, "B-PER[1] I-PER[1] O B-LOC[2] O"),
    "word ranges": table(["1-2"], ["AdaMoss"], ["_"]) + table(NUMBERS, WORDS, TAGS) + "5.1\twent\t_\n",
}


@pytest.mark.parametrize("content", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize("name", ["a.conll", "a.txt", "a.data"])
def test_a_table_with_one_reading_is_read(tmp_path, content, name):
    assert read(tmp_path, content, name) == RIGHT


@pytest.mark.parametrize(
    "content",
    [
        table(WORDS, TAGS, "B-PER I-PER O O O"),
        table(WORDS, "PER PER O LOC O", "PER O O O O"),
        table(WORDS, TAGS, "person person O place O"),
        table(WORDS, TAGS, "B-A I-A B-B B-A B-C") * 30,
        table(WORDS, TAGS, "B-actor I-actor O B-city O") * 2,
    ],
    ids=["two annotators", "two bare", "bare beside marked", "dense", "coarse and fine"],
)
def test_a_table_with_two_readings_is_shown_and_can_be_settled(tmp_path, content):
    with pytest.raises(LabError, match=r"(?s)1 +2 +3\n +Ada .*tag_columns"):
        read(tmp_path, content)
    assert read(tmp_path, content, tag_columns=2)[0][1][:2] == RIGHT[0][1]


@pytest.mark.parametrize(
    "content",
    [
        table(WORDS, "B-NP I-NP B-VP B-NP O"),
        table(WORDS, "NNP NNP VBD NNP RB", "(PER* *) * (LOC) *"),
        table(NUMBERS, WORDS, "NE=P_1 NE=P_1-ps_2 _ NE=gu_3 _"),
    ],
)
def test_columns_that_are_no_entity_tags_are_never_taken_for_them(tmp_path, content):
    with pytest.raises(LabError, match="no column is sure"):
        read(tmp_path, content)
    assert read(tmp_path, content, tag_columns=[]) == [(RIGHT[0][0], None)]


def test_tags_are_never_taken_for_words(tmp_path):
    with pytest.raises(LabError, match="none holds words"):
        read(tmp_path, table(TAGS, "O O B-X O O"))


def test_a_column_of_placeholders_labels_nothing(tmp_path):
    assert read(tmp_path, table(WORDS, BLANK)) == [(RIGHT[0][0], None)]


@pytest.mark.parametrize("name", ["a.conll", "a.txt"])
def test_numbers_need_their_names(tmp_path, name):
    content = table(WORDS, "1 2 0 3 0", gap=" ")
    with pytest.raises(LabError, match="tag_names"):
        read(tmp_path, content, name)
    assert read(tmp_path, content, name, tag_names="O,B-PER,I-PER,B-LOC") == RIGHT


def test_tags_with_no_type_get_one(tmp_path):
    assert read(tmp_path, table(WORDS, "B I O B O"))[0][1] == [("Ada Moss", "ENTITY"), ("Eskley", "ENTITY")]


@pytest.mark.parametrize(
    "joined",
    [
        "B-ORG|B-ORG I-ORG|I-ORG I-ORG I-ORG|B-LOC O",
        "B-ORG+B-ORG I-ORG+L-ORG I-ORG U-LOC+L-ORG O",
        "B-ORG|B-ORG L-ORG|I-ORG I-ORG U-LOC|L-ORG O",
        "B-ORG/B-ORG I-ORG&I-ORG I-ORG I-ORG_B-LOC O",
    ],
)
def test_joined_tags_are_nested_mentions(tmp_path, joined):
    [(_, mentions)] = read(tmp_path, table(WORDS, joined))
    assert mentions == [("Ada Moss", "ORG"), ("Ada Moss left Eskley", "ORG"), ("Eskley", "LOC")]


@pytest.mark.parametrize(
    "columns",
    [
        (SENTENCE_IDS, WORDS * 2, TAGS * 2),
        (WORDS * 2, TAGS * 2, SENTENCE_IDS),
        (NUMBERS * 2, WORDS * 2, TAGS * 2),
    ],
)
def test_ids_end_sentences_where_no_blank_line_does(tmp_path, columns):
    assert read(tmp_path, table(*columns)) == RIGHT * 2


def test_two_attributes_with_tags_must_be_chosen_between(tmp_path):
    content = table(NUMBERS, WORDS, [f"Gold={tag}|Found=B-ORG" for tag in TAGS])
    with pytest.raises(LabError, match=r"'Gold' and 'Found'.*label_key"):
        read(tmp_path, content)
    assert read(tmp_path, content, label_key="Gold") == RIGHT


def test_parts_of_speech_are_never_taken_for_words(tmp_path):
    content = table("N N V N N", WORDS, TAGS)
    with pytest.raises(LabError, match="word_column"):
        read(tmp_path, content)
    assert read(tmp_path, content, word_column=2) == RIGHT


def test_a_hashtag_is_a_word(tmp_path):
    assert read(tmp_path, "#Eskley\tplace\nis\tO\nwet\tO\n") == [("#Eskley is wet", [("#Eskley", "place")])]


@pytest.mark.parametrize(
    ("words", "text"),
    [("北 京 2 0 0 8 年 。", "北京2008年。"), ("東京 で Big Ben を 見 た 。", "東京でBig Benを見た。")],
)
def test_chinese_and_japanese_are_joined_as_they_are_written(tmp_path, words, text):
    corpus = read_corpus(save(tmp_path / "a.bio", table(words, "B-X O O O O O O O")))
    assert corpus.split("all")[0].text == text
    assert corpus.language in ("zh", "ja")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("1|t|Gulls\n1|a|They fly.\n1\t0\t5\tGulls\tBird\tX1\n", "PubTator"),
        ("#FORMAT=WebAnno TSV 3.3\n\n#Text=Ada\n1-1\t0-3\tAda\tPER\n", "WebAnno"),
        ("Ada/B-PER left/O Eskley/B-LOC\n", "joined to words"),
        ("Ada left Eskley today\tO O B-LOC O\n", "in a row"),
        ('<ENAMEX TYPE="PER">Ada</ENAMEX> left.', "XML"),
        ("Ada,B-PER\nleft,O\n", "comma"),
        ("B-PER I-PER O B-LOC\nO\n", "in a row"),
        ("<PER>Ada</PER> left.", "in the text"),
        ("[Ada](PER) left.", "in the text"),
        ("[PER Ada] left.", "in the text"),
        ("Ada left\nNNP VBD\n0,1 PER|1,2 ACT\n", "under each sentence"),
        ("[('Ada left', {'entities': [(0, 3, 'PER')]})]", "Python"),
    ],
)
def test_a_labelled_file_never_passes_for_raw_text(tmp_path, content, name):
    with pytest.raises(LabError, match=name):
        read(tmp_path, content, "a.txt")
    assert read(tmp_path, content, "a.txt", format="text") == [(content, None)]


@pytest.mark.parametrize(
    "text",
    [
        "O menino caiu.\nO rio corre muito hoje.\nFim.\n",
        "[1] A note\n{and more}",
        "Eskley 12\nBrindle 7\n",
        "O rio corre.\nO menino caiu.\nA casa ficou.\n",
        "Take B-12 daily.\nTake B-6 too.\n",
    ],
)
def test_prose_stays_prose(tmp_path, text):
    assert read(tmp_path, text, "a.txt") == [(text, None)]


def test_columns_can_be_said_in_three_places(cli, tmp_path):
    save(tmp_path / "c" / "x_train.tsv", table("a b c d e", WORDS, "B-PER O O B-LOC O", TAGS))
    assert contents(load_corpus("c", word_column=2, tag_columns=[4]).split("train")) == RIGHT
    told = cli("data", "stats", "c", "--read", "word_column=2", "--read", "tag_columns=4")
    assert "x_train.tsv as conll, words in column 2, tags in column 4" in told.err
    save(tmp_path / "c" / "corpus.yaml", "word_column: 2\ntag_columns: 4\n")
    assert contents(load_corpus("c").split("train")) == RIGHT
    assert contents(read_corpus("c/x_train.tsv").split("all")) == RIGHT
    assert contents(read_corpus("c", tag_columns=3).split("train")) != RIGHT


@pytest.mark.parametrize("order", [1, -1])
def test_the_gold_beside_predictions_is_not_scored(cli, tmp_path, order):
    save(tmp_path / "corpus.yaml", "tag_columns: 2\n")
    save(tmp_path / "test.tsv", table(WORDS, TAGS))
    save(tmp_path / "test_tagged.tsv", table(WORDS, *[TAGS, "B-PER I-PER B-LOC O O"][::order]))
    scores = json.loads(cli("score", "test.tsv", "test_tagged.tsv", "--json").out)
    assert (scores["predicted"], scores["correct"]) == (2, 1)


@pytest.mark.parametrize("predicted", ["O O O O O", "O O B-LOC O O"])
def test_predictions_that_share_nothing_with_the_gold_beside_them_must_be_named(cli, tmp_path, predicted):
    save(tmp_path / "gold.tsv", table(WORDS, TAGS))
    save(tmp_path / "tagged.tsv", table(WORDS, TAGS, predicted))
    assert "column 2 repeats the gold" in cli("score", "gold.tsv", "tagged.tsv").err
    result = cli("score", "gold.tsv", "tagged.tsv", "--read-predictions", "tag_columns=3", "--json")
    assert json.loads(result.out)["micro_f1"] == 0


def test_blocks_that_are_whole_texts_are_not_taken_for_sentences(tmp_path):
    for content in (table(WORDS, ["-X-"] * 5, BLANK, TAGS, gap=" "), table(WORDS, TAGS) * 50):
        assert read_corpus(save(tmp_path / "a.conll", content)).sentence_digests == {}
