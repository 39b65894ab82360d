"""What a tracked optimizer needs beyond its state_dict."""

import warnings
from typing import Any

from runctl._objects import bare, is_a

# For each group, its parameters by the names of a tracked model and of the parameter in it.
Groups = list[list[tuple[str, str] | None]]


def groups_of(objects: dict[str, Any]) -> dict[str, Groups]:
    """Of the optimizers that have several, since the script may have added some in training."""
    several = {
        name: target.param_groups
        for name, target in objects.items()
        if is_a(target, "optim", "Optimizer") and len(target.param_groups) > 1
    }
    names = {id(weight): name for name, weight in _weights(objects).items()} if several else {}
    return {
        name: [[names.get(id(weight)) for weight in group["params"]] for group in groups]
        for name, groups in several.items()
    }


def match_groups(optimizer: Any, saved: Groups, objects: dict[str, Any]) -> None:
    """Adds the groups that the script added in skipped epochs, as far as their models are known."""
    weights = _weights(objects)
    for names in saved[len(optimizer.param_groups) :]:
        if not all(name in weights for name in names):
            return
        optimizer.add_param_group({"params": [weights[name] for name in names if name]})


def warn_of_untracked_schedulers(objects: dict[str, Any]) -> None:
    """No check of a resume sees this omission before the rate next changes."""
    optimizers = {name: o for name, o in objects.items() if is_a(o, "optim", "Optimizer")}
    if any(
        hasattr(target, "step") and name not in optimizers and not is_a(target, "amp", "GradScaler")
        for name, target in objects.items()
    ):
        return
    for name, optimizer in optimizers.items():
        if "initial_lr" in optimizer.param_groups[0]:
            warnings.warn(
                f"{name!r} has a scheduler that is not tracked, and would start anew on a resume; "
                "pass it to run.track",
                stacklevel=1,
            )


def _weights(objects: dict[str, Any]) -> dict[tuple[str, str], Any]:
    return {
        (name, key): weight
        for name, target in objects.items()
        if is_a(target, "nn", "Module")
        for key, weight in bare(target).named_parameters()
    }
