import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from lab import registry
from lab.cli.main import main
from tests.tiny import build_bert, build_xlmr, write_corpus

pytest_plugins = ["tests.browser"]
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="run the CUDA tests in place of the others")


def pytest_configure(config):
    config.addinivalue_line("markers", "cuda: needs a GPU, and --gpu")
    if config.getoption("gpu"):
        config.option.markexpr = "cuda"
    else:  # many tests compare runs bit for bit, which a GPU doesn't repeat
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU, and --gpu")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Timings of tiny encoders must not reach the user's cache."""
    os.environ["LAB_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module", autouse=True)
def own_registrations():
    """What one file's tests register must not reach the files that this process runs next."""
    yield
    registry.forget_plugins()
    for each in registry._registries:
        for name, module in list(each._modules.items()):
            if module == "__main__":  # the manual's examples
                del each._entries[name], each._modules[name]


@pytest.fixture(scope="session")
def shared():
    """The folder of outside corpora and reference results."""
    if not os.environ.get("LAB_SHARED"):
        pytest.skip("LAB_SHARED is not set")
    return Path(os.environ["LAB_SHARED"]).resolve()


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run `lab ARGUMENTS` in this process, in an empty folder, and give its code, out and err."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["lab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def tiny_corpus(tmp_path_factory):
    """A folder with train, dev and test files of a small nested corpus in Russian."""
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """The folder of a tiny cased BERT with random weights."""
    return build_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def tiny_xlmr(tmp_path_factory):
    """The folder of a tiny XLM-R with random weights."""
    return build_xlmr(tmp_path_factory.mktemp("xlmr"))
