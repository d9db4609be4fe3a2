"""The lab's own formats. Where two recognise a file the later one reads it, so general ones come first."""

from functools import partial

from lab.corpus.formats import (
    brat,
    conll,
    dialects,
    doccano,
    label_studio,
    mrc,
    native,
    records,
    runne,
    text,
    tokenised,
)
from lab.corpus.formats.table import Sample, register_format

_LINES = (".jsonl", ".ndjson", ".jsonlines", ".json")
_ARRAY = (".json", *_LINES)
_RECORDS = (*_LINES, ".parquet")
_COLUMNS = (".conll", ".conllu", ".tsv", ".iob", ".iob2", ".bio", ".bmes", ".txt")


def _never(sample: Sample) -> bool:
    return False


def register() -> None:
    add, add_tokens = register_format, partial(register_format, holds_tokens=True)
    write_bioes = partial(conll.write, bioes=True)
    add("text", [".txt"], recognises=_never, is_one_text=True)(text.read)
    add("native", _LINES, recognises=native.recognises, write=native.write)(native.read)
    add_tokens("conll", _COLUMNS, recognises=conll.recognises, write=conll.write)(conll.read)
    add_tokens("conll-bioes", [*_COLUMNS, ".bioes"], recognises=_never, write=write_bioes)(conll.read)
    add("json", _RECORDS, recognises=records.recognises, companions=records.name_files)(records.read)
    add("doccano", _LINES, recognises=doccano.recognises)(doccano.read)
    add_tokens("token-spans", _ARRAY, recognises=_never, write=tokenised.write_spans)(records.read)
    add_tokens("gliner", _ARRAY, recognises=dialects.is_gliner, write=tokenised.write_gliner)(
        dialects.read_gliner
    )
    add("spacy", _LINES, recognises=dialects.is_spacy)(dialects.read_spacy)
    add("prodigy", _LINES, recognises=dialects.is_prodigy)(dialects.read_prodigy)
    add("binder", _LINES, recognises=dialects.is_binder)(dialects.read_binder)
    add("runne", _LINES, recognises=runne.recognises, write=runne.write, companions=runne.companions)(
        runne.read
    )
    add("runne-submission", _LINES, recognises=_never, write=runne.write_submission)(runne.read)
    add("dygie", _LINES, recognises=dialects.is_dygie)(dialects.read_dygie)
    add("few-nerd-episodes", _LINES, recognises=dialects.is_episode)(dialects.read_episodes)
    add("mrc", _ARRAY, recognises=mrc.recognises, write=mrc.write)(mrc.read)
    add_tokens("mrc-li", _ARRAY, recognises=mrc.counts_words, write=mrc.write_words)(mrc.read)
    add("label-studio", _ARRAY, recognises=label_studio.recognises)(label_studio.read)
    add(
        "brat",
        [".txt", ".ann"],
        recognises=brat.recognises,
        write=brat.write,
        is_one_text=True,
        companions=brat.companions,
    )(brat.read)
