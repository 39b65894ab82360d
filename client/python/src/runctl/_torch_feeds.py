"""Passes over PyTorch's loaders. Each iterates a stand-in, and leaves the script's loader alone."""

import copy
import itertools
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import torch
from torch.utils import data

from runctl import _generators, _sigterm
from runctl._feeds import Feed, Pass, Place
from runctl._loader_parts import Parts

# These draw all their random numbers with their first index.
_PLAIN_SAMPLERS = (
    data.SequentialSampler,
    data.RandomSampler,
    data.SubsetRandomSampler,
    data.WeightedRandomSampler,
    data.DistributedSampler,
)
_END = object()


def choose_pass(feed: Feed) -> type[Pass]:
    """Also finds the loader's parts, unless it is one that only its own __iter__ understands."""
    loader, kind = feed.loader, type(feed.loader)
    is_stream = isinstance(loader.dataset, data.IterableDataset)
    is_stateful = kind.__iter__.__module__.startswith("torchdata.")
    if kind.__name__ == "DataLoaderShard" and not is_stream:
        feed.order = Parts({"wrapper": loader}, apart_from=Parts({"base": loader.base_dataloader}))
        return AcceleratedPass
    if kind.__iter__ is not data.DataLoader.__iter__ and not is_stateful:
        return Pass
    sources = Parts({"dataset": loader.dataset, "collate": loader.collate_fn})
    if is_stream:
        feed.order = sources
        return StatefulPass if is_stateful and hasattr(loader.dataset, "state_dict") else StreamPass
    feed.data = sources
    feed.order = Parts({"sampler": loader._index_sampler}, apart_from=sources)
    return IndexedPass


class IndexedPass(Pass):
    """Skips the indices of the batches that are done, and loads none of their examples.

    A worker seeds its generators for each batch. Without workers, the examples draw from the
    script's generators between two steps, and those are in the checkpoint.
    """

    def _start(self) -> Iterator[Any]:
        feed, loader = self.feed, self.feed.loader
        sampler = loader._index_sampler
        inner = sampler.sampler if type(sampler) is data.BatchSampler else sampler
        self._is_plain = type(inner) in _PLAIN_SAMPLERS
        self._issued = self.done
        self._seed = _generators.derive(self._place["seeds"].get("torch"), feed.rank)
        with self._isolated:
            self._indices = itertools.islice(sampler, self.done, None)
            self._peeked = next(self._indices, _END)
        stand_in = self._stand_in()
        stand_in._index_sampler.source = self._issue()
        return _iterate(stand_in)

    def more(self, *, saving: bool = False) -> bool:
        return self.done < self._issued or self._peeked is not _END

    def take(self) -> Any:
        feed = self.feed
        seed = self._seed + self.done
        self.done += 1
        if feed.loader.num_workers:
            return next(self._batches)
        if feed.data.has_generators():
            feed.data.reseed(seed)
        if not feed.ahead:
            return next(self._batches)
        with _generators.Isolated({"random": _generators.derive(seed)}):
            return next(self._batches)

    def _issue(self) -> Iterator[Any]:
        while (indices := self._peeked) is not _END:
            if self._is_plain:
                self._peeked = next(self._indices, _END)
            else:
                # A sampler may hand out the same list again.
                indices = copy.copy(indices)
                with self._isolated:
                    self._peeked = next(self._indices, _END)
            self._issued += 1
            seed = self._seed + self._issued - 1
            yield _Seeded(indices, seed) if self.feed.loader.num_workers else indices

    def _stand_in(self) -> Any:
        feed, loader = self.feed, self.feed.loader
        # Workers that were started anew would see what the script has changed in the data set.
        started_with = feed.data.counters(with_orders=False)
        if feed.kept and feed.kept[1] == started_with:
            return feed.kept[0]
        # Persistent workers must start alike in whichever pass that is.
        stand_in = _stand_in(
            loader, feed.rank if loader.persistent_workers else self._seed, plain=True
        )
        vars(stand_in)["batch_sampler" if loader._auto_collation else "sampler"] = _Indices()
        feed.kept = (stand_in, started_with) if loader.persistent_workers else None
        return stand_in


class StreamPass(Pass):
    """For an IterableDataset without state, which is read again up to where it was."""

    def _start(self) -> Iterator[Any]:
        with self._isolated:
            return itertools.islice(_iterate(self._stand_in(plain=True)), self.done, None)

    def _stand_in(self, *, plain: bool) -> Any:
        seed = _generators.derive(self._place["seeds"].get("torch"), self.feed.rank)
        stand_in = _stand_in(self.feed.loader, seed, plain=plain)
        vars(stand_in)["persistent_workers"] = False
        return stand_in


class StatefulPass(StreamPass):
    """For torchdata's loader on an IterableDataset with state, which goes on from that state."""

    may_grow = False

    def _start(self) -> Iterator[Any]:
        self._loader = self._stand_in(plain=False)
        self._loader.worker_init_fn.keeps_generators = True
        if "loader" in self._place:
            self._loader.load_state_dict(copy.deepcopy(self._place["loader"]))
        with self._isolated:
            return _iterate(self._loader)

    def more(self, *, saving: bool = False) -> bool:
        if saving and not self.has_next():
            state = copy.deepcopy(self._loader.state_dict())
            self._place = {**self._place, "loader": state, "generators": self._isolated.states}
        return super().more()

    def close(self) -> None:
        super().close()
        self._loader = None


class AcceleratedPass(Pass):
    """For Accelerate's wrapper, which fetches a batch ahead from the DataLoader that it holds."""

    def _start(self) -> Iterator[Any]:
        feed, wrapper = self.feed, self.feed.loader
        base = wrapper.base_dataloader
        feed.inner = inner = feed.inner or Feed(base, feed.rank, ahead=True)
        self._place = dict(self._place)

        def batches() -> Iterator[Any]:
            # Only now has the wrapper given all ranks the same generator to shuffle with.
            place = self._place.get("inner")
            begun = inner.start(self._place["number"], place and {**place, "done": self.done})
            self._place["inner"] = begun.place()
            while begun.more():
                yield begun.take()

        wrapper.base_dataloader = _Forwarding(base, batches)
        try:
            self._outer = iter(wrapper)
            with self._isolated:
                first = list(itertools.islice(self._outer, 1))
        finally:
            wrapper.base_dataloader = base
        return itertools.chain(first, self._outer)

    def more(self, *, saving: bool = False) -> bool:
        self.fetch(self._batches)
        return self.has_next()

    def close(self) -> None:
        super().close()
        self._outer.close()
        assert self.feed.inner
        self.feed.inner.finish()


class _Forwarding:
    """Is `target` in all but its batches."""

    def __init__(self, target: Any, batches: Callable[[], Iterator[Any]]) -> None:
        self._target, self._batches = target, batches

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)

    def __iter__(self) -> Iterator[Any]:
        return self._batches()


class _Indices:
    """A stand-in's sampler. Persistent workers' iterator keeps it from one pass to the next."""

    source: Iterator[Any]

    def __iter__(self) -> Iterator[Any]:
        return self.source


class _Seeded:
    """Indices that seed the worker which unpickles them, right before it loads their examples."""

    def __init__(self, indices: Any, seed: int) -> None:
        self._arguments = indices, seed

    def __reduce__(self) -> tuple[Any, ...]:
        return _seed_worker, self._arguments


class _WorkerInit:
    def __init__(self, own: Callable[[int], None] | None) -> None:
        self._own = own
        self.keeps_generators = False

    def __call__(self, worker: int) -> None:
        _sigterm.shield()
        _worker_parts.cache_clear()
        if self._own:
            self._own(worker)
        if self.keeps_generators:
            _add_generators_to_state(_worker_dataset())


def _stand_in(loader: Any, seed: int, *, plain: bool) -> Any:
    stand_in = object.__new__(data.DataLoader if plain else type(loader))
    vars(stand_in).update(
        vars(loader),
        # Otherwise it would draw its workers' seed from the script's generator.
        generator=torch.Generator().manual_seed(seed),
        worker_init_fn=_WorkerInit(loader.worker_init_fn),
        in_order=True,
        _iterator=None,
        next_iter_state=None,
        _initial_iter_for_state_dict=False,
    )
    return stand_in


def _iterate(loader: Any) -> Iterator[Any]:
    if not loader.num_workers:
        return iter(loader)
    with _sigterm.held_back():
        return iter(loader)


def _worker_dataset() -> Any:
    info = data.get_worker_info()
    return info and info.dataset


@cache
def _worker_parts() -> Parts:
    return Parts({"dataset": _worker_dataset()})


def _seed_worker(indices: Any, seed: int) -> Any:
    _generators.seed({"random": _generators.derive(seed)})
    _worker_parts().reseed(seed)
    return indices


def _add_generators_to_state(dataset: Any) -> None:
    """In a worker, on its own copy of the data set."""
    own_state, load_own_state = dataset.state_dict, dataset.load_state_dict

    def load_state_dict(state: Place) -> None:
        load_own_state(state["own"])
        _generators.restore(state["generators"])

    dataset.state_dict = lambda: {"own": own_state(), "generators": _generators.capture(cuda=False)}
    dataset.load_state_dict = load_state_dict
