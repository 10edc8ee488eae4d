"""A worker's request handlers. ``weka_ca.bridge.protocol`` lists the parts of each request and reply."""

import gc
import json
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from weka_ca.bridge.compilation import CompilationMonitor
from weka_ca.bridge.model_cache import ModelCache
from weka_ca.bridge.protocol import Message, MessageKind
from weka_ca.bridge.warm_up import load_kernels
from weka_ca.estimators.base import Estimator
from weka_ca.persistence.container import HEADER
from weka_ca.persistence.format import deserialize_model, serialize_model
from weka_ca.persistence.registry import MODEL_KINDS
from weka_ca.schema import Array, Attribute, InputKind

type ReplyParts = list[bytes | memoryview]


class _CacheMissError(Exception):
    """The requested model is not cached, so Java must resend it."""


class WorkerService:
    """Dispatches requests to estimators, which it uses only through the ``Estimator`` interface."""

    def __init__(self) -> None:
        self._cache = ModelCache[Estimator]()
        self._compilation = CompilationMonitor()
        self._warm_classes: set[type] = set()
        self._handlers: dict[int, Callable[..., ReplyParts]] = {
            MessageKind.WARM_UP: self._handle_warm_up,
            MessageKind.VALIDATE: self._handle_validate,
            MessageKind.FIT: self._handle_fit,
            MessageKind.LOAD: self._handle_load,
            MessageKind.PREDICT: self._handle_predict,
        }

    def handle_request(self, request: Message) -> tuple[MessageKind, ReplyParts]:
        """Return the reply. An exception becomes an ERROR reply, and the worker remains usable."""
        try:
            parts = self._handlers[request.kind](*request.parts)
        except _CacheMissError:
            return MessageKind.CACHE_MISS, []
        except Exception as error:
            self._compilation.pop_elapsed_nanoseconds()  # It must not count towards the next request.
            texts = _format_error(error), traceback.format_exc()
            return MessageKind.ERROR, [_encode_text(text) for text in texts]
        return MessageKind.OK, [self._compilation.pop_elapsed_nanoseconds().to_bytes(8, "little"), *parts]

    def _handle_warm_up(self, kind_name: Array) -> ReplyParts:
        estimator = self._create_estimator(kind_name)
        if type(estimator) not in self._warm_classes:
            load_kernels(estimator)
            self._warm_classes.add(type(estimator))
            gc.freeze()  # Later collections skip the objects of the imported libraries.
        return []

    def _handle_validate(self, kind_name: Array, parameters: Array) -> ReplyParts:
        self._create_estimator(kind_name).set_params(**_decode_json(parameters)).check_parameters()
        return []

    def _handle_fit(
        self, kind_name: Array, parameters: Array, header: Array, inputs: Array, labels: Array, weights: Array
    ) -> ReplyParts:
        estimator = self._create_estimator(kind_name)
        estimator.set_params(**_decode_json(parameters))
        metadata = _decode_json(header)
        attributes = [
            Attribute(name, None if values is None else tuple(values))
            for name, values in metadata.get("attributes", ())
        ]
        estimator.fit_encoded(
            _decode_inputs(inputs, estimator, attributes),
            labels.view("<f8").astype(np.int32),
            attributes,
            np.array(metadata["classes"]),
            weights.view("<f8") if weights.size else None,
            metadata.get("groups"),
        )
        content = serialize_model(estimator)
        cache_key = content[: HEADER.size]  # The header ends with the hash of the remaining bytes.
        self._cache.add_fitted_model(cache_key, estimator)
        # WEKA needs a filter's output format before the first prediction.
        output_names = "\0".join(estimator.get_output_names())
        return [cache_key, content, _encode_text(estimator.describe()), _encode_text(output_names)]

    def _handle_load(self, cache_key: Array, content: Array) -> ReplyParts:
        self._cache.add_loaded_model(cache_key.tobytes(), deserialize_model(content.tobytes()), content.size)
        return []

    def _handle_predict(self, cache_key: Array, inputs: Array) -> ReplyParts:
        estimator = self._cache.get_model(cache_key.tobytes())
        if estimator is None:
            raise _CacheMissError
        outputs = estimator.predict_encoded(_decode_inputs(inputs, estimator))
        return [np.ascontiguousarray(outputs, dtype="<f8").data]

    def _create_estimator(self, kind_name: Array) -> Estimator:
        kind = MODEL_KINDS[kind_name.tobytes().decode()]
        self._compilation.kind_name = kind.name
        estimator: Estimator = kind.import_estimator_class()()
        return estimator


def _decode_inputs(part: Array, estimator: Estimator, attributes: Sequence[Attribute] | None = None) -> Any:
    """Decode the inputs that ``estimator`` accepts. ``attributes`` defaults to those it was fitted on."""
    match estimator.capabilities.input_kind:
        case InputKind.TABLE:
            column_count = len(estimator.attributes_ if attributes is None else attributes)
            return part.view("<f8").reshape(-1, column_count)
        case InputKind.IMAGES:
            return _decode_json(part)


def _format_error(error: Exception) -> str:
    """Return one line, which names the exception type unless the user's input caused it."""
    message = str(error) if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: {error}"
    return " ".join(message.split())


def _decode_json(part: Array) -> Any:
    return json.loads(part.tobytes())


def _encode_text(text: str) -> bytes:
    return text.encode(errors="replace")
