"""A recipe as verl's configuration, and the files that its workers read. It needs no verl."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from grepseek.base import GrepSeekError, setting, write_parquet
from grepseek.models import Settings
from grepseek.runs import Question, write_json
from grepseek.training.plan import CHECKPOINTS
from grepseek.training.recipe import Recipe, RewardSettings

ADVANTAGE = "grpo_without_failures"
_ADVANTAGE_MODULE = "grepseek.training.verl.advantage"
_INPUTS = "verl"
_QUESTIONS = f"{_INPUTS}/questions.parquet"
_AGENT_LOOPS = f"{_INPUTS}/agent_loops.json"
_LOOP_NAME = "grepseek"
_COLUMNS = {
    "data_source": str,
    "prompt": [{"role": str, "content": str}],
    "question": str,
    "reward_model": {"style": str, "ground_truth": [str]},
    "extra_info": {"index": int},
}


class LoopSettings(BaseModel):
    """What each worker's agent loop is told. Hydra would read `${...}` in a prompt, so this goes by file."""

    episode: Settings
    response_tokens: int
    reward: RewardSettings
    corpus: str
    sketch: bool
    log_folder: Path


def write_inputs(folder: Path, questions: Sequence[Question], settings: LoopSettings) -> None:
    (folder / _INPUTS).mkdir(parents=True, exist_ok=True)
    settings_path = folder.absolute() / _INPUTS / "loop_settings.json"
    write_json(settings_path, settings.model_dump(mode="json"))
    loop = "grepseek.training.verl.agent_loop.SearchAgentLoop"
    write_json(
        folder / _AGENT_LOOPS, [{"name": _LOOP_NAME, "_target_": loop, "settings": str(settings_path)}]
    )
    rows = [
        {
            "data_source": _LOOP_NAME,
            "prompt": [{"role": "user", "content": question.question}],
            # verl would read "<image>" in `prompt` as a placeholder, so the loop takes this copy.
            "question": question.question,
            "reward_model": {"style": "rule", "ground_truth": list(question.golden_answers)},
            # Two sets may use the same id, so verl is given a number.
            "extra_info": {"index": index},
        }
        for index, question in enumerate(questions)
    ]
    write_parquet(folder / _QUESTIONS, rows, _COLUMNS)


def hydra_overrides(recipe: Recipe, model: str, folder: Path) -> list[str]:
    """The arguments of `python -m verl.trainer.main_ppo`."""
    grpo, episode, cluster = recipe.grpo, recipe.episode, recipe.verl
    if recipe.lora is not None:
        raise GrepSeekError(
            f"{setting('backend', 'verl')} trains all weights: take [lora] out of the recipe, or use trl"
        )
    update = grpo.questions // grpo.updates
    replicas = cluster.nodes * cluster.gpus_per_node // cluster.ulysses
    if update * grpo.rollouts % (replicas * grpo.micro_batch):
        raise GrepSeekError(
            f"an update of {update * grpo.rollouts} rollouts cannot be split between {replicas} copies of "
            f"the model in passes of {grpo.micro_batch}"
        )
    folder = folder.absolute()
    sections: dict[str, dict[str, object]] = {
        # The advantage is computed, and vLLM runs, in Ray actors, which may be on other nodes.
        "+ray_kwargs.ray_init.runtime_env.env_vars": {
            "VERL_USE_EXTERNAL_MODULES": _ADVANTAGE_MODULE,
            "VLLM_NO_USAGE_STATS": os.environ.get("VLLM_NO_USAGE_STATS", "1"),
        },
        "algorithm": {"adv_estimator": ADVANTAGE, "norm_adv_by_std_in_grpo": True, "use_kl_in_reward": False},
        "data": {
            "train_files": str(folder / _QUESTIONS),
            # verl wants a validation set, even though it is told never to run one.
            "val_files": str(folder / _QUESTIONS),
            "val_max_samples": 1,
            "train_batch_size": grpo.questions,
            "max_prompt_length": episode.prompt_tokens,
            "max_response_length": episode.response_tokens,
            "seed": recipe.seed,
        },
        "actor_rollout_ref.model": {
            "path": model,
            # Ulysses needs it. With passes of one rollout, nothing is packed for linear attention to mix.
            "use_remove_padding": True,
            "enable_gradient_checkpointing": recipe.activation_checkpointing,
        },
        "actor_rollout_ref.actor": {
            "strategy": "fsdp",
            "ulysses_sequence_parallel_size": cluster.ulysses,
            "fsdp_config.ulysses_sequence_parallel_size": cluster.ulysses,
            # The GPUs are shared with vLLM, which needs the room while it samples.
            "fsdp_config.param_offload": True,
            "fsdp_config.optimizer_offload": True,
            "fsdp_config.model_dtype": "fp32" if recipe.precision == "fp32" else "bf16",
            "ppo_mini_batch_size": update,
            "ppo_micro_batch_size_per_gpu": grpo.micro_batch,
            "loss_agg_mode": "token-mean",
            "use_kl_loss": False,
            "clip_ratio": grpo.clip,
            "clip_ratio_low": grpo.clip,
            "clip_ratio_high": grpo.clip,
            "grad_clip": grpo.max_grad_norm,
            "entropy_from_logits_with_chunking": True,
            "optim.lr": grpo.learning_rate,
            "optim.lr_warmup_steps_ratio": grpo.warmup,
            "optim.lr_scheduler_type": grpo.schedule,
            "optim.weight_decay": grpo.weight_decay,
            "optim.clip_grad": grpo.max_grad_norm,
        },
        "actor_rollout_ref.rollout": {
            "name": "vllm",
            "n": grpo.rollouts,
            "temperature": grpo.temperature,
            "seed": recipe.seed,
            "max_model_len": episode.context_tokens,
            "max_num_seqs": grpo.sampling_batch,
            "enforce_eager": True,
            "gpu_memory_utilization": grpo.vllm_memory,
            "tensor_model_parallel_size": cluster.tensor_parallel,
            "log_prob_micro_batch_size_per_gpu": grpo.micro_batch,
            "calculate_log_probs": True,
            "agent.default_agent_loop": _LOOP_NAME,
            "agent.agent_loop_config_path": str(folder / _AGENT_LOOPS),
        },
        "+actor_rollout_ref.rollout.engine_kwargs.vllm": {"language_model_only": True},
        "trainer": {
            "project_name": "grepseek",
            "experiment_name": folder.name,
            "logger": ["console"],
            "nnodes": cluster.nodes,
            "n_gpus_per_node": cluster.gpus_per_node,
            "total_training_steps": grpo.steps,
            # An epoch has a step at least, so it is always the steps that end the run.
            "total_epochs": grpo.steps,
            "val_before_train": False,
            "test_freq": -1,
            "save_freq": grpo.checkpoint_every,
            "max_actor_ckpt_to_keep": 2,
            "resume_mode": "auto",
            "default_local_dir": str(folder / CHECKPOINTS),
        },
    }
    ours = [
        f"{section}.{key}={json.dumps(value, ensure_ascii=False)}"
        for section, values in sections.items()
        for key, value in values.items()
    ]
    return ours + cluster.overrides
