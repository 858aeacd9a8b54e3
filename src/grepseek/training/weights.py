"""Loading the model to train, and exporting the result."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

from grepseek.base import load_from
from grepseek.models import Settings, save_record
from grepseek.runtime import ADAPTER_CONFIG, base_of
from grepseek.training.plan import ADAPTER, MODEL
from grepseek.training.recipe import LoraSettings, Recipe
from grepseek.training.trl.cpu_attention import use_products

STAGING = ".export"
_REMEDY = "Check the name and the network."
_VISION_TOWER = r".*\b(visual|vision_\w+)\b.*"
_PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json", "video_preprocessor_config.json")


def uses_bf16(recipe: Recipe) -> bool:
    if recipe.precision != "auto":
        return recipe.precision == "bf16"
    if torch.accelerator.is_available():
        return bool(torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False))
    # With these instructions bf16 is at least twice as fast as fp32. Without them it is many times slower.
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def load_tokenizer(name: str) -> Any:
    return load_from(base_of(name) or name, transformers.AutoTokenizer.from_pretrained, remedy=_REMEDY)


def load_trainable(name: str, lora: LoraSettings | None, *, bf16: bool = False) -> Any:
    """The model with this name, ready to train. An exported adapter's folder goes on training it."""
    is_adapter = (Path(name) / ADAPTER_CONFIG).exists()
    # Small updates vanish in bf16, so weights that are trained stay in fp32.
    dtype = torch.bfloat16 if bf16 and (lora or is_adapter) else torch.float32
    if is_adapter:
        model = _load_adapted(name, dtype, is_trainable=True)
    else:
        model = _with_trained_part(_load_network(name, dtype), lora)
    if bf16 and not torch.accelerator.is_available():
        use_products(model)
        # PEFT would turn each input into fp32, only for autocast to turn it back.
        for module in model.modules():
            if isinstance(module, peft.tuners.lora.LoraLayer):
                module.cast_input_dtype_enabled = False
    return model


def _with_trained_part(model: Any, lora: LoraSettings | None) -> Any:
    # Only the language model is trained: a vision tower would get no gradient.
    decoder = model.get_decoder()
    model.requires_grad_(False)
    if lora is None:
        decoder.requires_grad_(True)
        model.get_output_embeddings().requires_grad_(True)
        return model
    depth = model.config.get_text_config().num_hidden_layers
    config = peft.LoraConfig(
        task_type="CAUSAL_LM",
        r=lora.rank,
        lora_alpha=lora.alpha,
        target_modules="all-linear",
        exclude_modules=_left_alone(model.config, depth - (lora.layers or depth)),
    )
    return peft.get_peft_model(model, config)


def _left_alone(config: Any, lowest_layers: int) -> str | None:
    """A pattern for the modules that get no adapter."""
    patterns = [rf".*\blayers\.{layer}\..*" for layer in range(lowest_layers)]
    if _is_multimodal(config):
        patterns.append(_VISION_TOWER)
    return "|".join(patterns) or None


def export(trainer: Any, folder: Path, source: str, record: Settings) -> None:
    """Write `folder`/model, which loads like any other, and after LoRA `folder`/adapter too."""
    staging = folder / STAGING
    is_lora = isinstance(trainer.accelerator.unwrap_model(trainer.model), peft.PeftModel)
    # Every process takes part, since the weights may be sharded between them.
    trainer.save_model(str(staging / (ADAPTER if is_lora else MODEL)))
    if not trainer.is_world_process_zero():
        return
    if is_lora:
        # Some servers silently ignore an adapter. Merged in fp32, its small changes are rounded once.
        # A model that was trained on a CPU will be run on one, in fp32.
        halved = trainer.args.bf16 and not trainer.args.use_cpu
        merged = _load_adapted(str(staging / ADAPTER), torch.float32).merge_and_unload()
        merged.to(torch.bfloat16 if halved else torch.float32).save_pretrained(staging / MODEL)
        trainer.processing_class.save_pretrained(staging / MODEL)
    publish(folder, source, record)


def publish(folder: Path, source: str, record: Settings) -> None:
    """Complete what has been staged and move it into `folder`, so that no model there is half written."""
    staging = folder / STAGING
    multimodal = _is_multimodal(transformers.AutoConfig.from_pretrained(staging / MODEL))
    for part in sorted(staging.iterdir()):
        (part / "training_args.bin").unlink(missing_ok=True)
        if multimodal:
            _copy_processor_files(source, part)
        save_record(record, part)
        shutil.rmtree(folder / part.name, ignore_errors=True)
        part.rename(folder / part.name)
    staging.rmdir()


def _copy_processor_files(source: str, folder: Path) -> None:
    """vLLM and verl read these for a multimodal architecture, even when it is given only text."""
    for name in _PROCESSOR_FILES:
        # A model has only some of them.
        with suppress(OSError):
            if path := transformers.utils.cached_file(source, name):
                shutil.copyfile(path, folder / name)


def _load_adapted(folder: str, dtype: Any, **options: Any) -> Any:
    base = peft.PeftConfig.from_pretrained(folder).base_model_name_or_path
    return peft.PeftModel.from_pretrained(_load_network(base, dtype), folder, **options)


def _load_network(name: str, dtype: Any) -> Any:
    def load(source: str) -> Any:
        # The checkpoint's own class keeps the names of its weights, which vLLM matches ours against.
        stated = (transformers.AutoConfig.from_pretrained(source).architectures or [""])[0]
        architecture = getattr(transformers, stated, transformers.AutoModelForCausalLM)
        return architecture.from_pretrained(source, dtype=dtype)

    model = load_from(name, load, remedy=_REMEDY)
    # An adapter records this as its base, so it must not be a path into this machine's cache.
    model.name_or_path = model.config.name_or_path = name
    return model


def _is_multimodal(config: Any) -> bool:
    return config.get_text_config() is not config
