"""Has DistributedDataParallel sum the gradients after a resume as it did before.

After its first step it sorts the gradients into buckets, in the order in which they came. With
three ranks or more, the place in a bucket decides the order of the additions, and so their last
bits. A resumed run would take one step with the unsorted buckets.
"""

from functools import partial
from typing import Any

from runctl._objects import is_a, layers


class Buckets:
    def __init__(self, model: Any) -> None:
        wrappers = (
            layer
            for layer in layers(model)
            if is_a(layer, "nn", "parallel", "DistributedDataParallel")
        )
        self._ddp = ddp = next(wrappers, None)
        # The positions of the parameters, in the order of their first gradients.
        self.order: list[int] = []
        self._hooks: dict[int, Any] = {}
        if (
            ddp is None
            or ddp.process_group.size() < 3
            or ddp.find_unused_parameters
            or ddp.static_graph
        ):
            return
        for position, weight in enumerate(ddp.parameters()):
            if weight.requires_grad:
                self._hooks[position] = weight.register_post_accumulate_grad_hook(
                    partial(self._note, position)
                )

    def replay(self, order: list[int]) -> None:
        """Takes a step of zero gradients in that order. All ranks must."""
        if self._ddp is None or not order or sorted(order) != sorted(self._hooks):
            return
        weights = list(self._ddp.parameters())
        self._ddp.reducer.prepare_for_forward()
        self._ddp.reducer.prepare_for_backward([])
        for position in order:
            weights[position].backward(weights[position].new_zeros(()).expand_as(weights[position]))
        self._ddp.zero_grad()

    def _note(self, position: int, _: object) -> None:
        self.order.append(position)
        self._hooks.pop(position).remove()
