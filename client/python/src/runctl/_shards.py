"""DTensors, as FSDP and tensor parallelism make them. Each rank stores its own shard."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

from runctl._errors import Error

_SHARD = "runctl.shard"


def is_sharded(tensor: object) -> bool:
    module = sys.modules.get("torch.distributed.tensor")
    return module is not None and isinstance(tensor, module.DTensor)


def is_shard(value: object) -> bool:
    return type(value) is dict and _SHARD in value


def split(tensor: Any, copy: Callable[[Any], Any]) -> dict[str, Any]:
    """The stored form of this rank's shard."""
    from torch.distributed.tensor import _utils

    mesh, placements = tensor.device_mesh, tensor.placements
    _, offset = _utils.compute_local_shape_and_global_offset(tensor.shape, mesh, placements)
    return {
        _SHARD: copy(tensor.to_local()),
        "offset": list(offset),
        "shape": list(tensor.shape),
        "layout": _layout(tensor),
    }


def templates(tensors: Iterable[Any]) -> dict[tuple[str, tuple[int, ...]], Any]:
    """DTensors that stored shards can be modelled on, as an optimizer's state is on its weights."""
    return {
        (_layout(tensor), tuple(tensor.shape)): tensor for tensor in tensors if is_sharded(tensor)
    }


def rejoin(shard: dict[str, Any], known: dict[tuple[str, tuple[int, ...]], Any]) -> Any | None:
    """This rank's shard as a DTensor again; None unless the script shards it as it did then."""
    like = known.get((shard["layout"], tuple(shard["shape"])))
    if like is None:
        return None
    local = shard[_SHARD].to(like.device)
    return type(like).from_local(
        local, like.device_mesh, like.placements, shape=like.shape, stride=like.stride()
    )


def assemble(shards: list[dict[str, Any]], known: dict[tuple[str, tuple[int, ...]], Any]) -> Any:
    """The whole tensor from the shards of all ranks, sharded anew if the script has one like it."""
    first = shards[0]
    if "_S" in first["layout"] or "Strided" in first["layout"]:
        raise Error("a tensor that is sharded twice along one dimension loads only as it was saved")
    whole = first[_SHARD].new_empty(first["shape"])
    for shard in shards:
        local = shard[_SHARD]
        whole[
            tuple(
                slice(at, at + size) for at, size in zip(shard["offset"], local.shape, strict=True)
            )
        ] = local
    like = next((tensor for (_, shape), tensor in known.items() if shape == whole.shape), None)
    if like is None:
        return whole
    from torch.distributed.tensor import distribute_tensor

    return distribute_tensor(whole, like.device_mesh, like.placements, src_data_rank=None)


def _layout(tensor: Any) -> str:
    return sys.intern(f"{tuple(tensor.device_mesh.shape)} {tensor.placements}")
