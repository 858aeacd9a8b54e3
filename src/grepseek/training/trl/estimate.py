"""How long training will take on this machine, from the time of one real training pass."""

from time import perf_counter

import torch

from grepseek.training.plan import TrainingPlan
from grepseek.training.weights import load_trainable, uses_bf16

_TIMED_TOKENS = 256
_TOKENS_BESIDE_OUTPUT = 130
_USUAL_OUTPUT_TOKENS = 1000
# In training passes over one conversation, as measured with the cpu recipe.
_COST_OF_A_ROLLOUT = 0.9
_COST_OF_AN_ANSWER = 1.2


def training_seconds(plan: TrainingPlan, train: int, test: int) -> dict[str, float]:
    """For each stage after the cold start, with so many questions. It also shows that the model loads."""
    recipe = plan.recipe
    tokens = _TOKENS_BESIDE_OUTPUT + min(plan.settings.tool_max_tokens, _USUAL_OUTPUT_TOKENS)
    conversation = tokens * _seconds_per_token(plan)
    imitated = recipe.sft.steps * recipe.sft.batch if recipe.sft.steps else train * recipe.sft.epochs
    rollouts = recipe.grpo.steps * recipe.grpo.questions * recipe.grpo.rollouts
    return {
        "SFT": conversation * imitated,
        "GRPO": conversation * rollouts * _COST_OF_A_ROLLOUT,
        "scoring": conversation * 2 * test * _COST_OF_AN_ANSWER,
    }


def _seconds_per_token(plan: TrainingPlan) -> float:
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    bf16 = uses_bf16(plan.recipe)
    model = load_trainable(plan.model, plan.recipe.lora, bf16=bf16).to(device)
    for length in (8, _TIMED_TOKENS):  # The first pass pays for warming up.
        started = perf_counter()
        with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            ids = torch.ones((1, length), dtype=torch.long, device=device)
            loss = model(input_ids=ids, logits_to_keep=length // 4, use_cache=False).logits.mean()
        loss.backward()
        loss.item()  # A GPU has not finished until a value is read.
    return (perf_counter() - started) / _TIMED_TOKENS
