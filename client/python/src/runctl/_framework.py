"""What the callbacks for Lightning and Hugging Face share."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from runctl._feeds import Feed, Place


class Resumable:
    """Stands in for a framework's training loader, and knows its place."""

    def __init__(self, loader: Iterable[Any], rank: int, *, ahead: bool) -> None:
        """`ahead` says that the framework takes a batch more than it has trained on."""
        self.feed = Feed(loader, rank)
        self.passes = 0
        self._ahead = ahead
        self._resumes_at: Place | None = None
        self._before_last: Place | None = None

    def batches(self) -> Iterator[Any]:
        """Begins the next pass, or goes on with the restored one."""
        place, self._resumes_at = self._resumes_at, None
        self.passes += place is None
        current = self.feed.start(self.passes - 1, place)

        def iterate() -> Iterator[Any]:
            while True:
                more = current.more(saving=self._ahead)
                self._before_last = current.place() if self._ahead else None
                if not more:
                    return
                yield current.take()

        return iterate()

    def is_resuming(self) -> bool:
        return self._resumes_at is not None

    def place(self) -> dict[str, Any]:
        data, current = None, self.feed.current
        if current:
            current.more(saving=True)
            data = self._before_last or current.place()
        return {"passes": self.passes, "counters": self.feed.counters, "data": data}

    def restore(self, place: dict[str, Any]) -> None:
        self.passes, self._resumes_at = place["passes"], place["data"]
        self.feed.counters = dict(place["counters"])


class Patches:
    """Wraps methods of a framework's objects, where it has no hook at the right moment."""

    def __init__(self) -> None:
        self._undo: list[tuple[Any, str, Any]] = []

    def wrap(self, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
        """`wrapper` gets the method, and then the arguments of the call."""
        method = getattr(owner, name)
        self._undo.append((owner, name, vars(owner).get(name)))
        setattr(owner, name, lambda *args, **kwargs: wrapper(method, *args, **kwargs))

    def undo(self) -> None:
        while self._undo:
            owner, name, own = self._undo.pop()
            setattr(owner, name, own) if own else delattr(owner, name)
