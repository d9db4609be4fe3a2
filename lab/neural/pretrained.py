"""Fetching an encoder's files, by name or from a folder.

torch and transformers take seconds to import, and not every caller needs them, so they come at first use.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar

from safetensors import SafetensorError
from tokenizers import AddedToken, Regex, Tokenizer, normalizers

from lab.neural.revisions import pin, split_revision, unusable

Loaded = TypeVar("Loaded")
_LEAST_CASED_SHARE = 0.02  # of a cased vocabulary's pieces; an uncased one has only the likes of [CLS]
_THAI_SPACE = "<_>"
_checked: dict[object, Any] = {}  # the last network that was checked, until a training takes it


def cached_by_encoder(load: Callable[[str], Loaded]) -> Callable[[str], Loaded]:
    """Load once for each name, but again when a folder's files have been replaced."""
    cached = lru_cache(maxsize=4)(lambda name, stamps: load(name))
    return lambda name: cached(name, _stamps(name))


def _stamps(name: str) -> frozenset[tuple[Path, int]]:
    return frozenset((file, file.stat().st_ctime_ns) for file in Path(name).glob("*"))


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' bars, and its reports on the pretraining heads that we leave out."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def _fetch(load: Callable[..., Any], name: str, **options: Any) -> Any:
    source, commit = split_revision(pin(name))
    try:
        with quietly():
            return load(source, revision=commit, trust_remote_code=False, **options)
    except (SafetensorError, UnpicklingError, EOFError, RuntimeError) as error:
        raise unusable(
            name, "its weights are damaged, don't fit its config, or are a Git LFS pointer."
        ) from error
    except (OSError, ValueError, ImportError) as error:
        raise unusable(name, error) from error


@cached_by_encoder
def load_config(name: str) -> Any:
    from transformers import AutoConfig

    config = _fetch(AutoConfig.from_pretrained, name)
    if config.is_encoder_decoder or not hasattr(config, "vocab_size"):
        raise unusable(name, f"it is a {config.model_type} model, which is not a text encoder alone.")
    return config


def read_saved(folder: str, file: str) -> dict[str, Any]:
    try:
        return json.loads(Path(folder, file).read_bytes())
    except (OSError, ValueError) as error:
        raise unusable(folder, f"its {file} is missing or damaged.") from error


def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    tokenizer = _fetch(AutoTokenizer.from_pretrained, name)
    # With no vocabulary file, transformers quietly builds a tokenizer that knows only its special tokens.
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise unusable(name, "it has no tokenizer.json or vocab.txt.")
    if _lowers_case_unasked(tokenizer, name):
        tokenizer = _fetch(AutoTokenizer.from_pretrained, name, do_lower_case=False)
    return tokenizer


def _lowers_case_unasked(tokenizer: Any, name: str) -> bool:
    """Where no file says otherwise, transformers strips case and accents, even for a cased vocabulary."""
    from transformers.models.auto.tokenization_auto import get_tokenizer_config

    if not getattr(tokenizer, "do_lower_case", False) or "do_lower_case" in _fetch(
        get_tokenizer_config, name
    ):
        return False
    pieces = tokenizer.get_vocab().keys() - set(tokenizer.all_special_tokens)
    return sum(piece != piece.lower() for piece in pieces) > _LEAST_CASED_SHARE * len(pieces)


def with_thai_spaces(backend: Tokenizer) -> Tokenizer:
    """WangchanBERTa was trained on lower case with a piece for the space, and its tokenizer does neither."""
    if backend.token_to_id(_THAI_SPACE) is None:
        return backend
    steps = [normalizers.Lowercase(), normalizers.Replace(Regex(r"\s+"), _THAI_SPACE)]
    backend.normalizer = normalizers.Sequence([*filter(None, [backend.normalizer]), *steps])
    backend.add_tokens([AddedToken(_THAI_SPACE, normalized=True, special=False)])
    return Tokenizer.from_str(backend.to_str())  # only a copy forgets that the piece was special


def load_network(name: str, attention: Callable[..., Any] | None = None, saved: bool = False) -> Any:
    """`attention` takes the place of the library's own. A folder that the lab `saved` is never unpickled."""
    from transformers import AttentionInterface

    checked = None if saved else _checked.pop((name, _stamps(name)), None)
    network = _read_network(name, use_safetensors=saved or None) if checked is None else checked
    if attention:
        AttentionInterface.register("packed", attention)
        network.config._attn_implementation = "packed"
    return network


def _read_network(name: str, **options: Any) -> Any:
    from torch import nn
    from transformers import AutoModel

    network, report = _fetch(
        AutoModel.from_pretrained, name, dtype="float32", output_loading_info=True, **options
    )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise unusable(name, f"its weights lack {missing[0]} and {len(missing) - 1} more.")
    if hasattr(network, "pooler"):
        network.pooler = nn.Identity()
    return network


@contextmanager
def eager_attention(network: Any) -> Iterator[None]:
    """The fused kernels don't give their weights."""
    usual = network.config._attn_implementation
    with quietly():
        network.set_attn_implementation("eager")
        try:
            yield
        finally:
            network.set_attn_implementation(usual)


@cached_by_encoder
def check_weights(name: str) -> None:
    _checked.clear()
    _checked[name, _stamps(name)] = _read_network(name)
