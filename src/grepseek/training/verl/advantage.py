"""verl's GRPO advantage, less the rollouts whose search failed. Importing this registers it."""

from collections import Counter
from typing import Any

import torch
from verl.trainer.ppo.core_algos import compute_grpo_outcome_advantage, register_adv_est

from grepseek.training.verl.config import ADVANTAGE


@register_adv_est(ADVANTAGE)  # type: ignore[untyped-decorator]
def advantage(token_level_rewards: Any, response_mask: Any, index: Any, config: Any, **_: Any) -> Any:
    """A failed rollout is one with no token to train on."""
    ran = response_mask.any(-1).tolist()
    survivors = Counter(group for group, has_run in zip(index, ran, strict=True) if has_run)
    # verl would give the only one of a group its whole reward, though it beat nobody.
    rows = [row for row, group in enumerate(index) if ran[row] and survivors[group] > 1]
    advantages = torch.zeros_like(token_level_rewards)
    if rows:
        advantages[rows], _returns = compute_grpo_outcome_advantage(
            token_level_rewards[rows],
            response_mask[rows],
            index[rows],
            norm_adv_by_std_in_grpo=config.norm_adv_by_std_in_grpo,
        )
    return advantages, advantages
