"""Attention as plain matrix products, for short conversations in bf16 on a CPU.

PyTorch's fused kernel gains nothing there from bf16, and takes twice as long. With a mask,
`transformers` also copies the whole cache for each head that shares it, at every sampled token.
"""

from typing import Any

import torch
import transformers
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

PRODUCTS = "grepseek_products"
_MOST_SCORES = 1 << 21
"""For one head, over a batch. They are all kept, so past this the fused kernel's smaller memory wins."""


def use_products(model: Any) -> None:
    if model.config._attn_implementation == "sdpa" and model.is_backend_compatible():
        transformers.AttentionInterface.register(PRODUCTS, _attend)
        transformers.AttentionMaskInterface.register(PRODUCTS, sdpa_mask)
        model.set_attn_implementation(PRODUCTS)


def _attend(layer: Any, query: Any, key: Any, value: Any, attention_mask: Any, **options: Any) -> Any:
    """Its tensors are (rows, heads, tokens, width)."""
    rows, heads, new, width = query.shape
    groups, known = key.shape[1:3]
    is_plain = not options.get("dropout") and getattr(layer, "is_causal", False)
    if not is_plain or rows * new * known > _MOST_SCORES:
        return sdpa_attention_forward(layer, query, key, value, attention_mask, **options)
    if attention_mask is None:
        attention_mask = torch.ones(new, known, dtype=torch.bool).tril(known - new)
    scaled = query * (options.get("scaling") or width**-0.5)
    scores = (scaled.reshape(rows, groups, -1, width) @ key.mT).view(rows, heads, new, known)
    hidden = torch.where(attention_mask, 0.0, torch.finfo(scores.dtype).min / 2).to(scores.dtype)
    mixed = (scores + hidden).softmax(-1).view(rows, groups, -1, known) @ value
    return mixed.view(rows, heads, new, -1).transpose(1, 2).contiguous(), None
