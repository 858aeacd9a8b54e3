"""What a training run's folder holds."""

import os

METRICS = "metrics.jsonl"
VALIDATION_LOSS = "validation.json"
CHECKPOINTS = "checkpoints"
MODEL = "model"
ADAPTER = "adapter"
VERL_LATEST = f"{CHECKPOINTS}/latest_checkpointed_iteration.txt"


def is_first_process() -> bool:
    """`accelerate launch` starts the same command once for each device, and only the first one writes."""
    return os.environ.get("RANK", "0") == "0"
