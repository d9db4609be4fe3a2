"""BERT and RoBERTa from a folder that the lab saved, without the seconds of importing transformers."""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from lab.files import write_text
from lab.neural.fast.packing import Grid, attend_within_sequences, can_pack
from lab.neural.revisions import unusable

_POSITIONS_FOLLOW_PADDING = {"bert": False, "camembert": True, "roberta": True, "xlm-roberta": True}


def is_plain_bert(config: dict[str, Any]) -> bool:
    return (
        can_pack(config)
        and config["model_type"] in _POSITIONS_FOLLOW_PADDING
        and config["hidden_act"] == "gelu"
    )


class Output(NamedTuple):
    last_hidden_state: torch.Tensor
    hidden_states: list[torch.Tensor]  # the embeddings, and each layer's if they were asked for


class _AddAndNorm(nn.Module):
    def __init__(self, features: int, config: SimpleNamespace) -> None:
        super().__init__()
        self.dense = nn.Linear(features, config.hidden_size)
        self.LayerNorm = nn.LayerNorm(config.hidden_size, config.layer_norm_eps)
        self.dropout = nn.Dropout(config.hidden_dropout_prob)

    def forward(self, update: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        return self.LayerNorm(self.dropout(self.dense(update)) + states)


class _SelfAttention(nn.Module):
    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        self.query, self.key, self.value = (
            nn.Linear(config.hidden_size, config.hidden_size) for _ in range(3)
        )
        self.dropout = nn.Dropout(config.attention_probs_dropout_prob)
        self.heads = config.num_attention_heads

    def forward(self, states: torch.Tensor, **packing: Any) -> torch.Tensor:
        query, key, value = (
            project(states).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        dropout, scaling = self.dropout.p if self.training else 0, query.shape[3] ** -0.5
        mixed, _ = attend_within_sequences(
            self, query, key, value, None, scaling=scaling, dropout=dropout, **packing
        )
        return mixed.flatten(2)


class _Layer(nn.Module):
    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        self.attention = nn.ModuleDict(
            {"self": _SelfAttention(config), "output": _AddAndNorm(config.hidden_size, config)}
        )
        self.intermediate = nn.ModuleDict({"dense": nn.Linear(config.hidden_size, config.intermediate_size)})
        self.output = _AddAndNorm(config.intermediate_size, config)

    def forward(self, states: torch.Tensor, **packing: Any) -> torch.Tensor:
        states = self.attention["output"](self.attention["self"](states, **packing), states)
        return self.output(nn.functional.gelu(self.intermediate["dense"](states)), states)


class _Embeddings(nn.Module):
    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()

        def table(rows: int, padding: int | None) -> nn.Embedding:  # with no random start, which imports much
            return nn.Embedding(
                rows, config.hidden_size, padding, _weight=torch.empty(rows, config.hidden_size)
            )

        self.word_embeddings = table(config.vocab_size, config.pad_token_id)
        padding = config.pad_token_id if _POSITIONS_FOLLOW_PADDING[config.model_type] else None
        self.position_embeddings = table(config.max_position_embeddings, padding)
        self.token_type_embeddings = table(config.type_vocab_size, None)
        self.LayerNorm = nn.LayerNorm(config.hidden_size, config.layer_norm_eps)
        self.dropout = nn.Dropout(config.hidden_dropout_prob)

    def forward(self, words: torch.Tensor, segments: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
        summed = words + self.token_type_embeddings(segments) + self.position_embeddings(positions)
        return self.dropout(self.LayerNorm(summed))


class SavedBert(nn.Module):
    """It has the names, the files and as much of the interface of transformers' model as `Encoder` uses."""

    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        super().__init__()
        self.config = SimpleNamespace(**config)
        with torch.device("meta"):
            self.embeddings = _Embeddings(self.config)
            layers = nn.ModuleList(_Layer(self.config) for _ in range(self.config.num_hidden_layers))
            self.encoder = nn.ModuleDict({"layer": layers})
        try:
            weights = load_file(folder / "model.safetensors")
            self.load_state_dict({_current_name(name): weights[name] for name in weights}, assign=True)
        except (OSError, SafetensorError, RuntimeError) as error:
            raise unusable(
                str(folder), "its weights are missing or damaged, or don't fit its config."
            ) from error
        self.eval()

    def forward(
        self,
        token_type_ids: torch.Tensor,
        position_ids: torch.Tensor,
        grid: Grid,
        kept_weights: list[torch.Tensor] | None,
        output_hidden_states: bool,
        input_ids: torch.Tensor | None = None,
        inputs_embeds: torch.Tensor | None = None,
    ) -> Output:
        words = self.get_input_embeddings()(input_ids) if inputs_embeds is None else inputs_embeds
        states = self.embeddings(words, token_type_ids, position_ids)
        kept_states = [states]
        for layer in self.encoder["layer"].children():
            states = layer(states, grid=grid, kept_weights=kept_weights)
            if output_hidden_states:
                kept_states.append(states)
        return Output(states, kept_states)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embeddings.word_embeddings

    def set_input_embeddings(self, table: nn.Embedding) -> None:
        self.embeddings.word_embeddings = table

    def save_pretrained(self, folder: Path) -> None:
        write_text(folder / "config.json", json.dumps(vars(self.config), indent=2))
        save_file(self.state_dict(), folder / "model.safetensors", {"format": "pt"})


def _current_name(weight_name: str) -> str:
    """transformers saves a norm's weights under the old names of the checkpoint that it began with."""
    return weight_name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
