"""Running the pieces of a pass end to end through a `transformers` network, each with its own cache."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
import transformers

from grepseek.agent.local.backend import Floats, Piece, packed, unpacked
from grepseek.agent.model import ModelError

_ATTENTION = "grepseek_packed"
# With these, a token's rotation depends on the longest text in the pass.
_ROPES_BY_LENGTH = ("dynamic", "longrope")
_TOLERANCE = 1e-3
_HALF_PRECISION_TOLERANCE = 0.05


@torch.inference_mode()  # type: ignore[untyped-decorator]
def start_packing(network: Any) -> bool:
    """Give the network our attention if it then computes the same, as most with full attention do."""
    rope = getattr(network.config.get_text_config(), "rope_parameters", None) or {}
    if not network.is_backend_compatible() or rope.get("rope_type") in _ROPES_BY_LENGTH:
        return False
    ids = [*range(10, 18)]
    expected = network(_row(ids, network), use_cache=False).logits[0, -1].float().cpu()
    own = network.config._attn_implementation
    transformers.AttentionInterface.register(_ATTENTION, _attend_within_pieces)
    network.set_attn_implementation(_ATTENTION)
    try:
        start = Piece(None, 0, ids[:5], 1)
        run_packed(network, [start])
        _, [found] = run_packed(network, [Piece(None, 0, ids[::-1], 1), Piece(start.cache, 5, ids[5:], 1)])
        difference = (torch.from_numpy(found) - expected).norm() / expected.norm()
        if difference < (_TOLERANCE if network.dtype == torch.float32 else _HALF_PRECISION_TOLERANCE):
            return True
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
        pass  # Its layers do not call an attention function in the usual way.
    network.set_attn_implementation(own)
    return False


@torch.inference_mode()  # type: ignore[untyped-decorator]
def run_packed(network: Any, pieces: Sequence[Piece]) -> list[Floats]:
    ids, positions, scored = (_row(numbers, network) for numbers in packed(pieces))
    masked = []
    for piece in pieces:
        if piece.cache is None:
            piece.cache = transformers.DynamicCache(config=network.config)
        rewind(piece.cache, piece.start)
        shape = (len(piece.ids), piece.start + len(piece.ids))
        masked.append((piece, torch.ones(shape, dtype=torch.bool, device=ids.device).tril(piece.start)))
    try:
        output = network(
            ids, position_ids=positions, use_cache=False, logits_to_keep=scored[0], pieces=masked
        )
    except torch.OutOfMemoryError as error:
        remedy = "; a lower --parallel needs less" if len(pieces) > 1 else ""
        raise ModelError(f"the model ran out of memory at {positions.max() + 1} tokens{remedy}") from error
    return unpacked(output.logits[0].float().cpu().numpy(), pieces)


def rewind(cache: Any, length: int) -> None:
    if extra := cache.get_seq_length() - length:
        cache.crop(-extra)


def _row(numbers: Sequence[int], network: Any) -> Any:
    return torch.tensor([numbers], device=network.device)


def _attend_within_pieces(
    layer: Any, query: Any, key: Any, value: Any, *_: Any, pieces: list[tuple[Piece, Any]], **options: Any
) -> tuple[Any, None]:
    """A `transformers` attention function. Its tensors are (1, heads, tokens, width)."""
    outputs = []
    ends = accumulate(len(piece.ids) for piece, _ in pieces)
    for (piece, mask), end in zip(pieces, ends, strict=True):
        own = slice(end - len(piece.ids), end)
        keys, values = piece.cache.update(key[:, :, own], value[:, :, own], layer.layer_idx)
        outputs.append(
            torch.nn.functional.scaled_dot_product_attention(
                query[:, :, own], keys, values, mask, scale=options.get("scaling"), enable_gqa=True
            )
        )
    return torch.cat(outputs, dim=2).transpose(1, 2).contiguous(), None
