"""A graph on the CPU, through OpenVINO."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from threading import Lock
from typing import Any

import numpy as np

from dronespot.core.arrays import Boxes, Floats, Pixels
from dronespot.core.errors import ModelError
from dronespot.core.processor import usable_cores

_FIRST_USE = Lock()
_WORTH_SHARING = 2**23  # bytes; a smaller graph is through a crop before a second thread helps


def on_openvino(onnx: bytes) -> "_Crops | _Frames":
    try:
        graph = _core().read_model(onnx)
        _, height, width, _ = graph.input().partial_shape
        if height.is_static and width.is_static:
            threads = usable_cores() if len(onnx) > _WORTH_SHARING else 1
            return _Crops(graph, (1, height.get_length(), width.get_length(), 3), threads)
        return _Frames(graph)
    except (RuntimeError, ValueError) as error:
        raise ModelError("OpenVINO cannot compile a graph of this model") from error


class _Crops:
    """Runs them one by one: each change of a batch's length would cost more than a crop does."""

    def __init__(self, graph: Any, shape: Sequence[int], threads: int) -> None:
        self._request = _compile(graph, shape, threads)
        self._busy = Lock()

    def __call__(self, pixels: Pixels) -> tuple[Boxes, Floats]:
        with self._busy:
            outputs = [self._request.infer([crop[None]], share_inputs=True) for crop in pixels]
        boxes, scores = (
            np.concatenate([one[key] for one in outputs]) for key in ("boxes", "scores")
        )
        return boxes, scores


class _Frames:
    """Runs any shape at once, and recompiles for one that keeps coming.

    A fixed shape saves about 3 ms a call, however small it is, and takes 0.2 s to compile: right
    for a video, wrong for a folder of photos in many sizes.
    """

    _USES_BEFORE_FIXING = 30
    _KEPT_SHAPES = 12  # a camera has three or four

    def __init__(self, graph: Any) -> None:
        self._graph = graph
        self._any_shape = _compile(graph, None, usable_cores())
        self._uses: Counter[tuple[int, ...]] = Counter()
        self._fixed: dict[tuple[int, ...], Any] = {}
        self._busy = Lock()

    def __call__(self, pixels: Pixels) -> tuple[Boxes, Floats]:
        with self._busy:
            outputs = self._request(pixels.shape).infer([pixels], share_inputs=True)
        return outputs["boxes"], outputs["scores"]

    def _request(self, shape: tuple[int, ...]) -> Any:
        self._uses[shape] = self._uses.pop(shape, 0) + 1  # and so last in the dictionary's order
        if len(self._uses) > self._KEPT_SHAPES:
            stalest = next(iter(self._uses))
            del self._uses[stalest]
            self._fixed.pop(stalest, None)
        if self._uses[shape] == self._USES_BEFORE_FIXING:
            self._fixed[shape] = _compile(self._graph.clone(), shape, usable_cores())
        return self._fixed.get(shape, self._any_shape)


def _compile(graph: Any, shape: Sequence[int] | None, threads: int) -> Any:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        # Left to itself OpenVINO picks 16 bits where it can, too few for a pixel coordinate.
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_CPU_PINNING": False,  # the decoder needs a core too
        "INFERENCE_NUM_THREADS": threads,
    }
    if shape:
        graph.reshape(list(shape))
    return _core().compile_model(graph, "CPU", settings).create_infer_request()


def _core() -> Any:
    """One for the whole process.

    Each core gives its thread a new stack for signals, and when freed puts back the one before,
    even if that was freed first. The next Ctrl-C, or a child's exit, would then be a segfault.
    """
    with _FIRST_USE:
        return _new_core()


@cache
def _new_core() -> Any:
    import openvino  # only now: usage reports must be switched off first

    return openvino.Core()
