"""Passes over a loader that can be taken up again at any batch. See also _torch_feeds.py."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from runctl import _generators, _objects
from runctl._errors import Error
from runctl._loader_parts import Parts

# Where a pass is, as plain data: its seeds, how many batches are done, and so on.
Place = dict[str, Any]

_NOTHING = object()


class Pass:
    """This one starts its iterable anew and drops the batches that are done.

    The iterable has generators of its own, so it gives the same batches whatever training draws.
    """

    # Whether it can be taken up again at its end, in case there are more batches by then.
    may_grow = True

    def __init__(self, feed: "Feed", place: Place) -> None:
        self.feed = feed
        self.done: int = place["done"]
        self._place = place
        self._isolated = _generators.Isolated(place["seeds"], place.get("generators"))
        self._next: Any = _NOTHING
        self._batches: Iterator[Any] = self._start()

    def more(self, *, saving: bool = False) -> bool:
        """Whether a batch is left. `saving` says that `place` is about to be asked for."""
        if isinstance(self.feed.loader, list | tuple | range):
            self.fetch(self._batches)
        elif not self.has_next():
            with self._isolated:
                self.fetch(self._batches)
        return self.has_next()

    def fetch(self, batches: Iterator[Any]) -> None:
        if self._next is _NOTHING:
            self._next = next(batches, _NOTHING)

    def has_next(self) -> bool:
        return self._next is not _NOTHING

    def take(self) -> Any:
        """After `more`."""
        batch, self._next = self._next, _NOTHING
        self.done += 1
        return batch

    def place(self) -> Place:
        return {**self._place, "done": self.done}

    def close(self) -> None:
        self._batches, self._next = iter(()), _NOTHING

    def _start(self) -> Iterator[Any]:
        with self._isolated:
            return itertools.islice(self.feed.loader, self.done, None)


class Feed:
    """One loader, through all its passes."""

    def __init__(self, loader: Iterable[Any], rank: int, *, ahead: bool = False) -> None:
        """`ahead` says that batches are fetched before the steps that precede them are done."""
        self.loader: Any = loader
        self.rank = rank
        self.ahead = ahead
        # What its passes have changed in it so far, such as a sampler's count of epochs.
        self.counters: dict[str, bytes] = {}
        self.current: Pass | None = None
        # A DataLoader's stand-in with persistent workers, and what they were started with.
        self.kept: tuple[Any, object] | None = None
        # For a wrapper: the loader that it holds.
        self.inner: Feed | None = None
        # The parts that make its examples, and those that make their order.
        self.data, self.order = Parts({}), Parts({})
        self._before: dict[str, bytes] = {}
        self._passes = 0

    def start(self, number: int, place: Place | None = None) -> Pass:
        """Begins the run's pass `number`, or goes on with one from its place."""
        self.finish()
        if self._passes and isinstance(self.loader, Iterator):
            raise Error(
                "an iterator cannot be taken up again where an earlier loop left it. Give "
                "run.batches the loader itself, or make the iterator anew for each loop"
            )
        self._passes += 1
        kind = Pass
        self.data, self.order = Parts({}), Parts({})
        if _objects.is_a(self.loader, "utils", "data", "DataLoader"):
            from runctl._torch_feeds import choose_pass

            kind = choose_pass(self)
        if kind is Pass and not isinstance(self.loader, list | tuple | range):
            self.order = Parts({"loader": self.loader})
            for part in self.order.objects.values():
                # The generators of workers that outlive a pass cannot be restored.
                if vars(part).get("persistent_workers"):
                    vars(part)["persistent_workers"] = False
        if place:
            self.counters = dict(place["counters"])
        if place or self._passes == 1:
            self.data.set_counters(self.counters)
            self.order.set_counters(self.counters)
        self._before = self._read_counters()
        place = place or {
            "done": 0,
            "number": number,
            "counters": dict(self.counters),
            "seeds": _generators.seeds_from_states(number),
            "own_seeds": self.order.generator_seeds(number),
        }
        self.order.lend_generators(place["own_seeds"])
        self.current = kind(self, place)
        return self.current

    def finish(self) -> None:
        if self.current:
            self.current.close()
            self.current = None
            self.order.return_generators()
            self.data.return_generators()
            self.counters.update(self._read_counters().items() - self._before.items())

    def _read_counters(self) -> dict[str, bytes]:
        return self.data.counters(with_orders=False) | self.order.counters(with_orders=True)
