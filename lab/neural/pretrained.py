"""Fetching an encoder's files, by name or from a folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar

from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from lab.neural.revisions import pin, split_revision, unusable

# Each of these takes absolute positions and a pluggable attention, which packed batches need.
_FIRST_POSITION_FOLLOWS_PADDING = {
    "bert": False,
    "distilbert": False,
    "electra": False,
    "camembert": True,
    "roberta": True,
    "xlm-roberta": True,
}
Loaded = TypeVar("Loaded")


def cached_by_encoder(load: Callable[[str], Loaded]) -> Callable[[str], Loaded]:
    """Load once for each name, but again when a folder's files have been replaced."""
    cached = lru_cache(maxsize=4)(lambda name, stamps: load(name))
    return lambda name: cached(
        name, frozenset((file, file.stat().st_ctime_ns) for file in Path(name).glob("*"))
    )


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' bars, and its reports on the pretraining heads that we leave out."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def _fetch(loader: Any, name: str, **options: Any) -> Any:
    source, commit = split_revision(pin(name))
    try:
        with quietly():
            return loader.from_pretrained(source, revision=commit, trust_remote_code=False, **options)
    except (SafetensorError, UnpicklingError, EOFError, RuntimeError) as error:
        raise unusable(
            name, "its weights are damaged, don't fit its config, or are a Git LFS pointer."
        ) from error
    except (OSError, ValueError) as error:
        raise unusable(name, error) from error


@cached_by_encoder
def load_config(name: str) -> Any:
    config = _fetch(AutoConfig, name)
    if config.model_type not in _FIRST_POSITION_FOLLOWS_PADDING:
        families = ", ".join(_FIRST_POSITION_FOLLOWS_PADDING)
        raise unusable(name, f"it is a {config.model_type} model, and the readers take {families}.")
    return config


def revision(name: str) -> str | None:
    """The hub commit in use."""
    return split_revision(pin(name))[1]


def first_position(config: Any) -> int:
    return config.pad_token_id + 1 if _FIRST_POSITION_FOLLOWS_PADDING[config.model_type] else 0


def load_tokenizer(name: str) -> Any:
    tokenizer = _fetch(AutoTokenizer, name)
    # With no vocabulary file, transformers quietly builds a tokenizer that knows only its special tokens.
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise unusable(name, "it has no tokenizer.json or vocab.txt.")
    return tokenizer


def load_network(name: str, **options: Any) -> Any:
    network, report = _fetch(AutoModel, name, dtype="float32", output_loading_info=True, **options)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise unusable(name, f"its weights lack {missing[0]} and {len(missing) - 1} more.")
    network.pooler = None
    return network


@cached_by_encoder
def check_weights(name: str) -> None:
    load_network(name)
