from collections.abc import Iterable
from typing import Any


class Plateau:
    """Multiplies the learning rate only during each update, so it works on top of any schedule."""

    def __init__(self) -> None:
        # Whether the script reads the factor, and so applies it itself.
        self.is_the_scripts = False
        self._factor = 1.0
        self._optimizers: list[Any] = []
        self._rates: list[Any] = []

    def apply(self, optimizers: Iterable[Any], factor: float) -> None:
        self._factor = factor
        for optimizer in optimizers:
            # Accelerate wraps it.
            optimizer = getattr(optimizer, "optimizer", optimizer)
            if optimizer not in self._optimizers:
                self._optimizers.append(optimizer)
                optimizer.register_step_pre_hook(self._scale)
                optimizer.register_step_post_hook(self._restore)

    def _scale(self, optimizer: Any, *_: Any) -> None:
        if self._factor != 1 and not self.is_the_scripts:
            self._rates = [group["lr"] for group in optimizer.param_groups]
            for group in optimizer.param_groups:
                group["lr"] = group["lr"] * self._factor

    def _restore(self, optimizer: Any, *_: Any) -> None:
        for group, rate in zip(optimizer.param_groups, self._rates, strict=False):
            group["lr"] = rate
        self._rates = []
