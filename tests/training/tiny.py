"""The tiny random Qwen3.5 and its corpus, and recipes to train it with."""

from pathlib import Path

from grepseek.training.plan import TrainingPlan
from grepseek.training.random_qwen import (  # noqa: F401  # Tests take these from here.
    CAPITALS,
    PASSAGES,
    PROMPT,
    QUESTIONS,
    chat_tokenizer,
    guessing_conversations,
    play,
    qwen_config,
    qwen_template,
    save_random_qwen,
    search_for,
    write_corpus,
)
from grepseek.training.recipe import Recipe


def recipe(**sections):
    settings = {
        "activation_checkpointing": False,
        # Tests compare numbers closely, whatever the CPU could do.
        "precision": "fp32",
        "episode": {"system_prompt": PROMPT, "assist": False, "max_turns": 3, "max_tokens_per_turn": 12},
        "sft": {"batch": 4, "micro_batch": 4, "learning_rate": 1e-2, "steps": 2, "warmup": 0.0},
        "grpo": {"questions": 2, "rollouts": 4, "updates": 1, "steps": 2, "micro_batch": 4, "warmup": 0.0},
    }
    for name, values in sections.items():
        settings[name] = settings.get(name, {}) | values if isinstance(values, dict) else values
    return Recipe.model_validate(settings)


def plan(recipe, model="unloaded", folder=Path("unwritten"), stage="grpo"):
    return TrainingPlan.of(stage, recipe, str(model), folder)


def save_random_qwen_with_vision(folder, conversations):
    """The released checkpoints have a vision tower too."""
    import transformers

    tokenizer = chat_tokenizer(conversations, qwen_template())
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 1, "out_hidden_size": 32}
    transformers.set_seed(0)
    config = transformers.Qwen3_5Config(text_config=qwen_config(tokenizer), vision_config=vision)
    transformers.Qwen3_5ForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def weights_of(folder):
    from safetensors.torch import load_file

    return load_file(folder / "model.safetensors")
