"""Loads the weights that Hugging Face's Trainer skips when it loads one of its own checkpoints.

It saves many models, such as ViT and mixtures of experts, under the names that they have on the
Hub. Only `from_pretrained` converts those back; the Trainer warns, and goes on without them.
"""

import copy
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from transformers import PreTrainedModel

from runctl import _generators
from runctl._errors import Hopeless


def load_renamed(trainer: Any, folder: Path) -> None:
    # These two load files of their own.
    if trainer.is_fsdp_enabled or trainer.is_deepspeed_enabled:
        return
    model = trainer.accelerator.unwrap_model(trainer.model, keep_torch_compile=False)
    if not isinstance(model, PreTrainedModel) or _stored_names(folder) <= model.state_dict().keys():
        return
    generators = _generators.capture()
    load: Callable[..., Any] = model.from_pretrained
    stored, report = load(
        folder,
        config=copy.deepcopy(model.config),
        dtype=reduce(torch.promote_types, {weight.dtype for weight in model.parameters()}),
        output_loading_info=True,
    )
    _generators.restore(generators)
    if missing := report["missing_keys"]:
        raise Hopeless(f"from_pretrained finds no weights for {min(missing)} in {folder}")
    model.load_state_dict(stored.state_dict())


def _stored_names(folder: Path) -> set[str]:
    names: set[str] = set()
    for path in folder.glob("model*.safetensors"):
        with safe_open(path, "pt") as file:
            names.update(file.keys())
    return names
