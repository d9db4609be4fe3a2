import pytest
import yaml

from lab.config import parse_overrides
from lab.errors import LabError
from lab.study.file import read_study
from lab.study.space import Range, describe
from tests.study.helpers import DROPOUT, TEMPLATE, N, write_study

TPE = {"kind": "tpe", "trials": 4}
SEARCH = {TEMPLATE: ["keyword", "examples"], N: [2, 5]}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"seed": [1]}, ["'seed'", "Did you mean 'seeds'"]),
        ({"name": "../up"}, ["name", "safe folder name"]),
        ({"name": "NUL"}, ["name", "safe folder name"]),
        ({"seeds": [1, 1]}, ["seeds", "twice"]),
        ({"seeds": [1, -1]}, ["seed", "-1"]),
        ({"seeds": []}, ["seeds"]),
        ({"objective": "micro"}, ["objective", "micro_f1"]),
        ({"sampler": "tpe"}, ["sampler", "trials"]),
        ({"sampler": "grd"}, ["sampler", "Did you mean 'grid'"]),
        ({"search": {"seed": [1, 2]}}, ["search.seed", "'seeds'"]),
        ({"search": {"model.trainig.epochs": [1]}}, ["trainig", "Did you mean 'training'"]),
        ({"search": {N: [2, 5, 0]}}, [N, "search", "=0"]),
        ({"search": {N: []}}, [f"search.{N}", "list of choices"]),
        ({"search": {N: 5}}, [f"search.{N}", "list of choices"]),
        ({"search": {"model": {"questions": {"n": [2]}}}}, ["search.model", "dotted path"]),
        ({"search": {N: [2], "model.questions": [{}]}}, [N, "inside"]),
        ({"search": {N: {"low": 1, "high": 5}}}, [f"search.{N}", "grid"]),
        ({"search": {N: {"low": 5, "high": 1}}, "sampler": TPE}, [f"search.{N}", "below"]),
        ({"search": {N: {"low": 1, "high": 2.5}}, "sampler": TPE}, [N, "2.5"]),
        ({"search": {N: {"low": 1, "hihg": 5}}, "sampler": TPE}, [f"search.{N}", "Did you mean 'high'"]),
        ({"search": {DROPOUT: {"low": 0, "high": 2}}, "sampler": TPE}, [DROPOUT, "=2"]),
        ({"search": {DROPOUT: {"low": 0, "high": 0.5, "log": True}}, "sampler": TPE}, [DROPOUT, "above 0"]),
        ({"variants": {"base": {}}}, ["variants", "another name"]),
        ({"variants": {"other": {"model": {}}}}, ["variants.other", "'model'"]),
        ({"variants": {"other": {"set": {"model.kind": "jont"}}}}, ["variants.other", "'joint'"]),
        ({"variants": {"other": {"set": {"seed": 2}}}}, ["variants.other.set.seed", "'seeds'"]),
    ],
)
def test_a_fault_is_named_by_its_key(tmp_path, keys, words):
    path = write_study(tmp_path, **keys)
    with pytest.raises(LabError) as error:
        read_study(path)
    assert [word for word in [path.name, *words] if word not in str(error.value)] == []


def test_a_duplicate_key_is_refused(tmp_path):
    path = write_study(tmp_path)
    path.write_text(path.read_text() + "seeds: [1]\nseeds: [2]\n")
    with pytest.raises(LabError, match="duplicate key 'seeds'"):
        read_study(path)


def test_variants_inherit_the_search_that_applies_to_them(tmp_path):
    variants = {
        "joint": {"set": {"model": {"kind": "joint"}}},
        "fixed": {"set": {"model.questions": {"template": "keyword"}}},
        "own": {"search": {DROPOUT: [0.2]}},
        "single": {"search": {}},
    }
    study = read_study(write_study(tmp_path, search=SEARCH | {"model.span_width": [8]}, variants=variants))
    assert {name: list(variant.space) for name, variant in study.variants.items()} == {
        "base": [TEMPLATE, N, "model.span_width"],
        "joint": [TEMPLATE, N],
        "fixed": [N, "model.span_width"],
        "own": [DROPOUT],
        "single": [],
    }
    assert study.variants["joint"].settings({}).model.training.epochs is None  # replaced, not merged
    assert study.variants["fixed"].settings({}).model.training.epochs == 2


@pytest.mark.parametrize("prefix", ["", "base."])
def test_a_set_run_setting_holds_in_every_run(tmp_path, prefix):
    search = SEARCH | {"model.training": [{"epochs": 7, "dropout": 0.3}]}
    path = write_study(tmp_path, search=search, variants={"joint": {"set": {"model": {"encoder": "a/b"}}}})
    settings = [f"{N}=3", "model.encoder=c/d", "model.training.epochs=1", "seed=9"]
    study = read_study(path, parse_overrides(prefix + each for each in settings))
    models = [v.settings(point).model for v in study.variants.values() for point in study.points_to_check(v)]
    assert [(m.questions.n, m.encoder, m.training.epochs, m.training.dropout) for m in models] == [
        (3, "c/d", 1, 0.3)
    ] * 4
    assert study.seeds == (9,)


def test_the_studys_own_keys_can_be_set(tmp_path):
    path = write_study(tmp_path, search=SEARCH, sampler="grid")
    settings = [f"search.{N}=[7]", "sampler=tpe", "sampler.trials=3", "variants.x.set.model.kind=joint"]
    study = read_study(path, parse_overrides(settings))
    assert (study.variants["base"].space[N], study.sampler.trials) == ([7], 3)
    assert study.variants["x"].settings({}).model.kind == "joint"
    with pytest.raises(LabError, match="Did you mean 'model'"):
        read_study(path, {"modl.kind": "joint"})


def test_seed_and_test_scoring_fall_back_on_base(tmp_path):
    base = {"data": {"path": "corpus"}, "seed": 4, "score_test": True}
    study = read_study(write_study(tmp_path, base=base))
    assert (study.seeds, study.score_test) == ((4,), True)
    assert study.variants["base"].settings({}).data.path == tmp_path / "corpus"


def test_the_setting_decides_whether_a_range_is_whole(tmp_path):
    search = {"model.training.weight_decay": {"low": 0, "high": 1}, N: {"low": 1.0, "high": 9.0}}
    search |= {f"model.training.{key}": {"low": 0, "high": 2} for key in ("frozen_layers", "replaced_copies")}
    search |= {"model.rare_weighting": {"low": 0, "high": 1}}
    space = read_study(write_study(tmp_path, search=search, sampler=TPE)).variants["base"].space
    assert [axis.is_whole for axis in space.values() if isinstance(axis, Range)] == [
        False,
        True,
        True,
        True,
        False,
    ]


def test_labels_are_short_but_unambiguous():
    values = {"model.questions.n": 2, "model.a.rate": 0.5, "model.b.rate": None}
    assert describe(values, values) == "n=2, a.rate=0.5, b.rate=null"


def test_an_override_can_give_the_controls_their_wording(tmp_path):
    study = read_study(write_study(tmp_path), {f"controls.{TEMPLATE}": "examples"})
    assert study.variants["swapped"].settings({}).model.questions.template == "examples"


def baseline_study(tmp_path, **keys):
    base = {"data": {"path": "corpus"}, "model": {"kind": "crf"}}
    (path := tmp_path / "study.yaml").write_text(yaml.safe_dump({"name": "s", "base": base} | keys))
    return path


def test_a_set_setting_reaches_the_models_that_have_it_whatever_the_base(tmp_path):
    members = {kind: {"model": {"kind": kind}} for kind in ("crf", "tagger")}
    path = baseline_study(
        tmp_path, variants={"all": {"set": {"model": {"kind": "ensemble", "members": members}}}}
    )
    study = read_study(path, {"model.training.epochs": 1, "model.tune_thresholds": "all"})
    tagger = study.variants["all"].settings({}).model.members["tagger"].model
    assert (tagger.training.epochs, tagger.tune_thresholds) == (1, "all")
    with pytest.raises(LabError, match="unknown key 'gcn_layers'"):
        read_study(path, {"model.gcn_layers": 1})


@pytest.mark.parametrize("kinds", [["one_pass", "tagger"], ["tagger", "one_pass"]])
def test_a_search_over_kinds_has_controls_for_its_readers(tmp_path, kinds):
    study = read_study(baseline_study(tmp_path, search={"model.kind": kinds}, controls=True))
    assert study.variants["empty"].space == {"model.kind": ["one_pass"]}
