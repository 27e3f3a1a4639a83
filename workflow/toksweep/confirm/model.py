"""A small causal transformer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_HEADS = 4


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.mix = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, states: Tensor, rotation: Tensor) -> Tensor:
        batch, length, width = states.shape
        query, key, value = self.attend(states).view(batch, length, 3, _HEADS, -1).unbind(2)
        query, key = (_rotated(part, rotation) for part in (query, key))
        query, key, value = (part.transpose(1, 2) for part in (query, key, value))
        attended = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        states = states + self.mix(attended.transpose(1, 2).reshape(batch, length, width))
        return torch.add(states, self.feed(states))


class Transformer(nn.Module):
    """A causal transformer with rotary position embeddings.

    The vocabulary size, `symbols`, affects only the embedding and the output layer.
    """

    def __init__(self, symbols: int, width: int, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(symbols, width)
        self.blocks = nn.ModuleList(Block(width) for _ in range(layers))
        self.output = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, symbols))
        nn.init.normal_(self.embedding.weight, std=0.1)

    def start_from_frequencies(self, symbols: Tensor) -> None:
        """Set the output bias to the log frequencies of the tokens, which saves training steps."""
        counts = torch.bincount(symbols, minlength=self.embedding.num_embeddings) + 0.5
        with torch.no_grad():
            self.output.get_parameter("1.bias").copy_((counts / counts.sum()).log())

    def forward(self, inputs: Tensor, wanted: Tensor) -> Tensor:
        """The logits at the positions where `wanted` is true. Skipping the padding saves time."""
        states = self.embedding(inputs)
        pairs = states.shape[-1] // _HEADS // 2
        speeds = torch.logspace(0, -3, pairs + 1, device=inputs.device)[:-1]
        angles = torch.arange(inputs.shape[1], device=inputs.device)[:, None, None] * speeds
        rotation = torch.polar(torch.ones_like(angles), angles)
        for block in self.blocks:
            states = block(states, rotation)
        logits: Tensor = self.output(states[wanted])
        return logits


def _rotated(heads: Tensor, rotation: Tensor) -> Tensor:
    pairs = torch.view_as_complex(heads.unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * rotation).flatten(-2)
