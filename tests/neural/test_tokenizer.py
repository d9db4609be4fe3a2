import json
import shutil

import pytest
import torch
from transformers import AutoConfig, AutoTokenizer, CamembertTokenizer

from lab.errors import LabError
from lab.neural.batching import Packed
from lab.neural.encoder import Encoder
from lab.neural.tokenizer import Tokenizer
from tests.tiny import build_family


def spelt(tokenizer, text):
    [(pieces, _)] = tokenizer.split([text])
    return tokenizer.spell(pieces)


def saved_copy(encoder, folder):
    shutil.copytree(encoder, folder)
    Tokenizer(str(encoder)).save(folder)
    return Tokenizer(str(folder), saved=True)


@pytest.mark.parametrize("encoder", ["tiny_bert", "tiny_xlmr"])
def test_a_frame_is_the_tokenizers_own_layout(encoder, request):
    folder = request.getfixturevalue(encoder)
    tokenizer = Tokenizer(str(folder))
    (question, _), (text, _) = tokenizer.split(["это мэр", "Говорит Олег."])
    packed = Packed.of([text], [tokenizer.frame(question)])
    expected = AutoTokenizer.from_pretrained(folder)("это мэр", "Говорит Олег.")
    assert packed.pieces.tolist() == expected["input_ids"]
    assert packed.segments.tolist() == expected.get("token_type_ids", [0] * len(packed.pieces))


@pytest.mark.parametrize("encoder", ["tiny_bert", "tiny_xlmr"])
def test_special_tokens_in_a_text_stay_text(encoder, request):
    tokenizer = Tokenizer(str(request.getfixturevalue(encoder)))
    [(pieces, _)] = tokenizer.split(["[CLS] a [SEP] <s> b</s> <pad>"])
    frame = tokenizer.frame()
    assert not {*frame.before, *frame.after} & set(pieces)


def test_a_folder_laid_out_like_rubert_loads_cased_with_the_configs_limit(tiny_bert):
    assert {file.name for file in tiny_bert.iterdir()} == {
        "config.json",
        "pytorch_model.bin",
        "tokenizer_config.json",
        "vocab.txt",
    }
    tokenizer = Tokenizer(str(tiny_bert))
    pieces = [tuple(ids) for ids, _ in tokenizer.split(["й", "и", "И", "ё", "е"])]
    assert len(set(pieces)) == 5
    assert tokenizer.max_pieces == 512
    stored = torch.load(tiny_bert / "pytorch_model.bin")["bert.embeddings.word_embeddings.weight"]
    assert torch.equal(Encoder(str(tiny_bert)).transformer.get_input_embeddings().weight, stored)


def test_an_encoder_with_no_vocabulary_is_refused(tiny_bert, tmp_path):
    (tmp_path / "config.json").write_bytes((tiny_bert / "config.json").read_bytes())
    with pytest.raises(LabError, match="Cannot load the encoder"):
        Tokenizer(str(tmp_path))


@pytest.mark.parametrize("encoder", ["tiny_bert", "tiny_xlmr"])
def test_a_saved_tokenizer_splits_as_the_one_it_came_from(encoder, request, tmp_path):
    folder, text = request.getfixturevalue(encoder), "Мэр  [SEP] Тулы </s> <mask> ☃"
    saved_copy(folder, tmp_path / "copy").save(tmp_path / "copy")
    [expected] = Tokenizer(str(folder)).split([text])
    for saved in True, False:
        [found] = Tokenizer(str(tmp_path / "copy"), saved).split([text])
        assert [part.tolist() for part in found] == [part.tolist() for part in expected]


@pytest.mark.parametrize("encoder", ["tiny_bert", "tiny_xlmr"])
def test_unseen_marks_change_no_piece_and_offsets_stay_the_texts_own(encoder, request):
    text = "\u200bгубер\xadна\u0301тор Ту\u200dлы"
    (pieces, offsets), (clean, _) = Tokenizer(str(request.getfixturevalue(encoder))).split(
        [text, "губернатор Тулы"]
    )
    assert pieces.tolist() == clean.tolist()
    assert [text[start:end].strip() for start, end in offsets] == text[1:].split()


@pytest.mark.parametrize(
    ("options", "expected"), [(None, ["Олег", "идёт"]), ({"do_lower_case": True}, ["о", "##л"])]
)
def test_a_cased_vocabulary_is_lowered_only_if_its_files_say_so(tiny_bert, tmp_path, options, expected):
    folder = shutil.copytree(
        tiny_bert, tmp_path / "bert", ignore=shutil.ignore_patterns("tokenizer_config.json")
    )
    if options:
        (folder / "tokenizer_config.json").write_text(json.dumps(options))
    for tokenizer in Tokenizer(str(folder)), saved_copy(folder, tmp_path / "saved"):
        assert spelt(tokenizer, "Олег идёт")[:2] == expected


def test_an_uncased_vocabulary_with_no_options_gets_lower_case(tiny_bert, tmp_path):
    shutil.copy(tiny_bert / "config.json", tmp_path)
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nolga\n")
    assert spelt(Tokenizer(str(tmp_path)), "Olga") == ["olga"]


def test_wangchanberta_gets_lower_case_and_its_own_space(tmp_path):
    pieces = [
        "<s>NOTUSED",
        "<pad>",
        "</s>NOTUSED",
        "<unk>",
        "<s>",
        "</s>",
        "<_>",
        "▁",
        "▁ไป",
        "▁bts",
        "<mask>",
    ]
    folder = tmp_path / "wangchan"
    CamembertTokenizer(
        vocab=[(piece, -1.0) for piece in pieces], extra_special_tokens=["<_>"]
    ).save_pretrained(folder)
    AutoConfig.for_model("camembert").save_pretrained(folder)
    for tokenizer in Tokenizer(str(folder)), saved_copy(folder, tmp_path / "saved"):
        assert spelt(tokenizer, "ไป BTS") == ["▁ไป", "<_>", "▁bts"]
        assert tokenizer.split(["ไป BTS"])[0][1].tolist() == [[0, 2], [2, 3], [3, 6]]


def test_byte_level_pieces_are_spelt_as_text(tmp_path):
    tokenizer = Tokenizer(str(build_family(tmp_path, "modernbert")))
    assert spelt(tokenizer, "мэр Тулы é!") == ["мэр", "▁Тулы", "▁", "é", "é", "!"]
