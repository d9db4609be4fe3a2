"""A tiny corpus on disk, and tiny encoders of several families whose vocabularies know it."""

from pydantic import TypeAdapter

from lab.testing.tiny import (
    CITIES,
    LETTERS,
    PEOPLE,
    QUESTIONS,
    SHAPE,
    WORDS,
    build_bert,
    make_documents,
    parse,
)

__all__ = ["CITIES", "PEOPLE", "QUESTIONS", "SHAPE", "build_bert", "make_documents", "parse"]

_FAMILY_SHAPES = {
    "deberta-v2": {  # as in DeBERTa-v3
        "relative_attention": True,
        "position_biased_input": False,
        "pos_att_type": ["p2c", "c2p"],
        "position_buckets": 16,
        "norm_rel_ebd": "layer_norm",
        "type_vocab_size": 0,
    },
    "eurobert": {"num_key_value_heads": 4, "mask_token_id": 2},
    "modernbert": {"local_attention": 8},
}


def write_corpus(folder):
    from lab.corpus.formats import native

    for seed, (split, count) in enumerate({"train": 40, "dev": 10, "test": 10}.items()):
        native.write(make_documents(count, seed), folder / f"{split}.jsonl")
    return folder


def build_xlmr(folder):
    import torch
    from transformers import XLMRobertaConfig, XLMRobertaModel, XLMRobertaTokenizer

    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", "»,", *LETTERS, *(f"▁{word}" for word in WORDS), "<mask>"]
    XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces]).save_pretrained(folder)
    torch.manual_seed(0)
    XLMRobertaModel(XLMRobertaConfig(vocab_size=len(pieces), type_vocab_size=1, **SHAPE)).save_pretrained(
        folder
    )
    return folder


def build_family(folder, family):
    """An encoder of another family, with byte-level pieces, as ModernBERT and EuroBERT have."""
    import torch
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    specials, alphabet = ["[CLS]", "[PAD]", "[SEP]"], pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=specials, initial_alphabet=alphabet, show_progress=False)
    backend.train_from_iterator([*WORDS, *(f" {word}" for word in WORDS)], trainer)
    backend.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [("[CLS]", 0), ("[SEP]", 2)]
    )
    PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="[PAD]").save_pretrained(folder)
    pieces = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2, "cls_token_id": 0, "sep_token_id": 2}
    shape = SHAPE | pieces | _FAMILY_SHAPES.get(family, {})
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, vocab_size=backend.get_vocab_size(), **shape)
    AutoModel.from_config(config).save_pretrained(folder)
    return folder


def tiny_model(kind, encoder, questions=QUESTIONS, device="cpu", **settings):
    """An untrained model that takes one epoch in float32, unless told otherwise."""
    from lab.models.catalogue import build_model
    from lab.models.kinds import ModelSettings

    values = {
        "kind": kind,
        "encoder": str(encoder),
        "precision": "float32",
        "training": {"epochs": 1},
    }
    values = ({"kind": kind} if kind in ("gazetteer", "crf", "ensemble") else values) | settings
    return build_model(TypeAdapter(ModelSettings).validate_python(values), "ru", questions, device)
