"""The global random generators: that of `random`, and numpy's and torch's if they are imported."""

import hashlib
import importlib
import random
import struct
import sys
from typing import Any

# By library. States are made of bytes and numbers alone.
States = dict[str, Any]
Seeds = dict[str, int]


def derive(*parts: object) -> int:
    """A seed of 32 bits, which is all that numpy takes and torch uses."""
    return int.from_bytes(hashlib.blake2s(repr(parts).encode(), digest_size=4).digest(), "little")


def capture(*, cuda: bool = True) -> States:
    version, words, gauss = random.getstate()
    states: States = {"random": (version, struct.pack(f"<{len(words)}I", *words), gauss)}
    if numpy_random := _numpy_random():
        kind, key, *rest = numpy_random.get_state()
        states["numpy"] = (kind, key.tobytes(), *rest)
    if torch := sys.modules.get("torch"):
        states["torch"] = _to_bytes(torch.get_rng_state())
        if cuda and torch.cuda.is_initialized():
            states["cuda"] = [_to_bytes(torch.cuda.get_rng_state(gpu)) for gpu in _gpus()]
    return states


def restore(states: States) -> None:
    version, packed, gauss = states["random"]
    random.setstate((version, struct.unpack(f"<{len(packed) // 4}I", packed), gauss))
    if "numpy" in states and (numpy_random := _numpy_random()):
        kind, key, *rest = states["numpy"]
        numpy_random.set_state((kind, sys.modules["numpy"].frombuffer(key, "uint32"), *rest))
    if "torch" in states and (torch := sys.modules.get("torch")):
        torch.set_rng_state(_to_tensor(states["torch"]))
        if "cuda" in states:
            for gpu, state in zip(_gpus(), states["cuda"], strict=False):
                torch.cuda.set_rng_state(_to_tensor(state), gpu)


def seeds_from_states(*parts: object) -> Seeds:
    """Ranks whose generators are in step get the same seeds, as a sampler may rely on."""
    return {name: derive(state, *parts) for name, state in capture(cuda=False).items()}


def seed(seeds: Seeds) -> None:
    random.seed(seeds["random"])
    if numpy_random := _numpy_random():
        numpy_random.seed(seeds.get("numpy", seeds["random"]))
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seeds.get("torch", seeds["random"]))


class Isolated:
    """Generators of their own for the code in its `with` blocks, which go on from each other."""

    def __init__(self, seeds: Seeds, states: States | None = None) -> None:
        self._seeds = seeds
        self.states = states

    def __enter__(self) -> None:
        self._outer = capture(cuda=False)
        restore(self.states) if self.states else seed(self._seeds)

    def __exit__(self, *_: object) -> None:
        self.states = capture(cuda=False)
        restore(self._outer)


class Anchor:
    """Makes torch's CPU generator a function of the script's seed and its place in training.

    A DataLoader draws from it whenever it starts its workers. For a validation loader with
    persistent workers that is once in each process, which would shift all dropout after a resume.
    """

    def __init__(self) -> None:
        # The script's last seed, and the last that was set here.
        self.seeds = [0, -1]

    def fix(self, place: int) -> None:
        if torch := sys.modules.get("torch"):
            generator, seeds = torch.default_generator, self.seeds
            if generator.initial_seed() != seeds[1]:
                seeds[0] = derive(generator.initial_seed())
            # Neighbouring places must not meet the script's neighbouring seeds.
            seeds[1] = (seeds[0] + place * 0x9E3779B1) % 2**32
            generator.manual_seed(seeds[1])


def is_generator(value: object) -> bool:
    """Whether it is a generator object of `random`, numpy or torch."""
    kinds: list[type] = [random.Random]
    if numpy_random := sys.modules.get("numpy.random"):
        kinds += numpy_random.Generator, numpy_random.RandomState
    if torch := sys.modules.get("torch"):
        kinds.append(torch.Generator)
    return isinstance(value, tuple(kinds)) and not isinstance(value, random.SystemRandom)


def state_of(generator: Any) -> Any:
    if isinstance(generator, random.Random):
        return generator.getstate()
    if hasattr(generator, "bit_generator"):
        return generator.bit_generator.state
    state = generator.get_state()
    return (
        _to_bytes(state)
        if hasattr(generator, "manual_seed")
        else (state[0], state[1].tolist(), *state[2:])
    )


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, random.Random):
        generator.setstate(state)
    elif hasattr(generator, "bit_generator"):
        generator.bit_generator.state = state
    else:
        generator.set_state(_to_tensor(state) if isinstance(state, bytes) else state)


def seeded_like(generator: Any, seed: int) -> Any:
    if hasattr(generator, "manual_seed"):
        return type(generator)(generator.device).manual_seed(seed)
    if hasattr(generator, "bit_generator"):
        return type(generator)(type(generator.bit_generator)(seed))
    return type(generator)(seed)


def _gpus() -> list[int]:
    """The current one first: a rank may have another of its machine's GPUs after a restart."""
    cuda = sys.modules["torch"].cuda
    return sorted(range(cuda.device_count()), key=lambda gpu: gpu != cuda.current_device())


def _numpy_random() -> Any:
    # numpy imports it at its first use, which may come later in one attempt than in another.
    loaded = sys.modules.get("numpy.random")
    return loaded or ("numpy" in sys.modules and importlib.import_module("numpy.random"))


def _to_bytes(tensor: Any) -> bytes:
    data = bytearray(len(tensor))
    sys.modules["torch"].frombuffer(data, dtype=tensor.dtype).copy_(tensor)
    return bytes(data)


def _to_tensor(data: bytes) -> Any:
    torch = sys.modules["torch"]
    return torch.frombuffer(bytearray(data), dtype=torch.uint8)
