"""A worker's cache of fitted models. Java owns every model, and resends one after a cache miss."""

from collections import OrderedDict, deque
from typing import NamedTuple

_MAX_RECENT_FITS = 2


class _Entry[Model](NamedTuple):
    model: Model
    byte_count: int


class ModelCache[Model]:
    """The most recent fits, plus a bounded LRU cache of the models that Java has resent.

    Most models predict once, directly after their fit. A model that Java has to resend is likely to be
    reused, as an ensemble's members are.
    """

    def __init__(self, max_bytes: int = 512 << 20, max_models: int = 2000) -> None:
        self._max_bytes, self._max_models = max_bytes, max_models
        self._recent_fits: deque[tuple[bytes, Model]] = deque(maxlen=_MAX_RECENT_FITS)
        self._loaded: OrderedDict[bytes, _Entry[Model]] = OrderedDict()
        self._loaded_bytes = 0

    def get_model(self, key: bytes) -> Model | None:
        if key in self._loaded:
            self._loaded.move_to_end(key)
            return self._loaded[key].model
        return dict(self._recent_fits).get(key)

    def add_fitted_model(self, key: bytes, model: Model) -> None:
        self._recent_fits.append((key, model))

    def add_loaded_model(self, key: bytes, model: Model, byte_count: int) -> None:
        """Add a model and evict the least recently used. The new model is never evicted, however large."""
        if replaced := self._loaded.pop(key, None):
            self._loaded_bytes -= replaced.byte_count
        self._loaded[key] = _Entry(model, byte_count)
        self._loaded_bytes += byte_count
        while len(self._loaded) > 1 and (
            self._loaded_bytes > self._max_bytes or len(self._loaded) > self._max_models
        ):
            _, evicted = self._loaded.popitem(last=False)
            self._loaded_bytes -= evicted.byte_count
