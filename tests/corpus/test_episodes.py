"""k-shot supports, and dev cut to the same budget."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.corpus import Corpus, load_corpus
from lab.corpus.corpus import mentions_in
from lab.corpus.sampling.episodes import episode
from lab.corpus.sampling.folds import type_folds
from lab.corpus.settings import DataSettings
from lab.errors import LabError
from tests.tiny import parse

KINDS = [
    "[WHO Ann] has [ILL flu]",
    "[WHO Bob] has [ILL [ILL cancer] of the lung]",
    "The [FINE fine] is due",
    "The [FINE fine for [ILL flu]] is due",
    "[WHO Eve] is well",
]


def corpus_of(*texts, dev=(), types=("FINE", "ILL")):
    splits = {"train": texts, "dev": dev, "test": texts}
    parsed = {name: tuple(parse(t, str(at)) for at, t in enumerate(each)) for name, each in splits.items()}
    return Corpus(parsed, "en", types)


def stories(count):
    return [" ".join(f"{kind} on day {day} here." for kind in KINDS) for day in range(count)]


def counts(corpus, split="train"):
    return Counter(mention.type for mention in mentions_in(corpus.split(split)))


def labelled(documents):
    return {(d.text, tuple((m.type, d.quote(m)) for m in d.mentions)) for d in documents}


@pytest.mark.parametrize("shots", [1, 2, 3, 5, 10, 15])
def test_the_budget_is_met_exactly_where_it_can_be(shots):
    for seed in range(5):
        kept = counts(episode(corpus_of(*stories(20)), shots, seed))
        assert (kept["FINE"], kept["ILL"]) == (shots, shots)


@given(st.integers(0, 10**6), st.integers(1, 11))
def test_supports_grow_by_whole_sentences_with_every_label(seed, shots):
    corpus = corpus_of(*stories(6))
    sentences = labelled(parse(f"{kind} on day {day} here.") for kind in KINDS for day in range(6))
    smaller, larger = (episode(corpus, k, seed) for k in (shots, shots + 1))
    assert labelled(smaller.split("train")) <= labelled(larger.split("train")) <= sentences
    assert sum("Eve" in document.text for document in smaller.split("train")) == 6
    assert min(counts(smaller)["FINE"], counts(smaller)["ILL"]) >= shots
    assert (smaller.splits["test"], smaller.splits["dev"]) == (corpus.splits["test"], corpus.splits["dev"])


def test_the_seed_decides_and_the_order_does_not():
    texts = [*stories(8), *stories(2), "He has [ILL flu]. One.", "He has [ILL flu]. Two."]
    digests = [
        [episode(corpus_of(*order), 5, seed).digests["train"] for seed in range(6)]
        for order in (texts, texts[::-1])
    ]
    assert digests[0] == digests[1]
    assert len(set(digests[0])) == 6


def test_supports_show_nesting_within_a_type():
    trains = (episode(corpus_of(*stories(20)), 10, seed).split("train") for seed in range(5))
    assert any("cancer" in document.text for train in trains for document in train)


def test_an_overshoot_is_the_least_possible():
    corpus = corpus_of("[ILL [ILL A] b].", "[ILL [ILL [ILL C] d] e].", types=("ILL",))
    assert {d.text for seed in range(8) for d in episode(corpus, 1, seed).split("train")} == {"A b."}


def test_a_mention_across_a_border_keeps_its_sentences_together():
    corpus = corpus_of("See [ART Help! Run] now. Then [WHO Ann] left.", types=("ART",))
    kept = episode(corpus, 1, 1)
    assert [document.text for document in kept.split("train")] == ["See Help! Run now.", "Then Ann left."]
    assert [document.parent for document in kept.split("train")] == ["0", "0"]
    assert kept.notes == ("data.shots 1 with seed 1 keeps 2 of train's 2 sentences. Mentions: ART 1 of 1.",)


def test_every_seed_shares_a_dev_cut_in_proportion():
    dev = [f"He has [ILL flu] {day} times. [WHO Eve] ran {day} miles. It is {day} now." for day in range(20)]
    first, second = (episode(corpus_of(*stories(6), dev=dev), 5, seed, cut_dev=True) for seed in (1, 2))
    assert first.split("dev") == second.split("dev")
    assert (counts(first, "dev")["ILL"], len(first.split("dev"))) == (5, 15)


@pytest.mark.parametrize(
    ("types", "shots", "message"),
    [
        ((), 1, "Name them in data.few_shot_types"),
        (("ILS",), 1, "Did you mean 'ILL'"),
        (("FINE", "ILL"), 3, "only 2 of the type FINE"),
        (("ILL",), 1, "few-shot mentions in dev"),
    ],
)
def test_an_impossible_episode_names_its_cause(types, shots, message):
    with pytest.raises(LabError, match=message):
        episode(replace(corpus_of(*stories(1)), few_shot_types=types), shots, 1, cut_dev=True)


def test_loading_uses_the_seed_only_for_shots(tiny_corpus):
    whole = DataSettings(path=tiny_corpus, language="ru", few_shot_types=["CITY"])
    assert load_corpus(whole, seed=1) is load_corpus(whole, seed=2)
    assert load_corpus(whole.model_copy(update={"cut_dev": True})).digests == load_corpus(whole).digests
    cut = whole.model_copy(update={"shots": 2, "train_documents": 20})
    episodes = [load_corpus(cut, seed=seed) for seed in range(5)]
    assert {counts(each)["CITY"] for each in episodes} == {2}
    assert len({each.digests["train"] for each in episodes}) > 1


def test_runne_meets_its_budgets(shared):
    for shots in (1, 5, 10):
        corpus = load_corpus(DataSettings(path=shared / "data" / "runne", shots=shots, cut_dev=True))
        assert {counts(corpus, name)[t] for name in ("train", "dev") for t in corpus.few_shot_types} == {
            shots
        }


def test_no_shots_leave_the_types_asked_for_and_out_of_train():
    corpus = episode(corpus_of(*stories(3), dev=stories(2)), 0, 1, cut_dev=True)
    assert counts(corpus) == {"WHO": 3}
    assert corpus.types == ("FINE", "ILL", "WHO")
    assert (counts(corpus, "dev")["FINE"], counts(corpus, "dev")["ILL"]) == (1, 1)


def test_types_are_dealt_into_folds_by_frequency():
    sizes = {"A": 9, "B": 8, "C": 7, "D": 6, "E": 5, "RARE": 2, "UNSCORED": 9}
    train = [f"[{type} x]" for type, size in sizes.items() for _ in range(size)]
    dev = [f"[{type} y]" for type in sizes if type != "UNSCORED"]
    dealt = type_folds(corpus_of(*train, dev=dev), 2, shots=3)
    assert dealt == type_folds(corpus_of(*train[::-1], dev=dev), 2, shots=3)
    assert dealt.folds == (("A", "D", "E"), ("B", "C"))
    assert dealt.always_frequent == {
        "RARE": "train has 2 of the 3 mentions needed",
        "UNSCORED": "dev has no mention of it",
    }
    with pytest.raises(LabError, match="6 folds need 6 types, but only 5"):
        type_folds(corpus_of(*train, dev=dev), 6, shots=3)
