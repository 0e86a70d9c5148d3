"""ONNX graphs compiled for a device."""

from collections import Counter
from collections.abc import Callable
from threading import Lock
from typing import Any

from dronespot.core.arrays import Boxes, Floats, Pixels
from dronespot.core.errors import ModelError, UsageError
from dronespot.core.model_file import Precision

Graph = Callable[[Pixels], tuple[Boxes, Floats]]
"""Takes bytes (batch, height, width, 3); gives boxes (n, 4) and scores (n, classes)."""

_PRECISIONS: dict[str, Precision] = {"cpu": "int8", "cuda": "float"}


def best_precision(device: str) -> Precision:
    if device not in _PRECISIONS:
        raise UsageError(f"unknown device {device!r}: choose {' or '.join(_PRECISIONS)}")
    return _PRECISIONS[device]


def compile_graph(onnx: bytes, device: str = "cpu") -> Graph:
    return _on_cuda(onnx) if device == "cuda" else _OnOpenVino(onnx)


class _OnOpenVino:
    """Runs any input shape at once, and recompiles for a large one that keeps coming.

    A graph of fixed shape is a third faster but takes 0.2 s to compile: right for a video, wrong
    for a folder of photos in many sizes.
    """

    _USES_BEFORE_FIXING = 4
    _MIN_FIXED_PIXELS = 30_000
    _KEPT_SHAPES = 6

    def __init__(self, onnx: bytes) -> None:
        import openvino

        self._core = openvino.Core()
        self._onnx = onnx
        self._any_shape = self._compile(None)
        self._uses: Counter[tuple[int, ...]] = Counter()
        self._fixed: dict[tuple[int, ...], Any] = {}
        self._busy = Lock()

    def __call__(self, pixels: Pixels) -> tuple[Boxes, Floats]:
        with self._busy:
            outputs = self._request(pixels.shape).infer([pixels], share_inputs=True)
        return outputs["boxes"], outputs["scores"]

    def _request(self, shape: tuple[int, ...]) -> Any:
        if shape[0] * shape[1] * shape[2] < self._MIN_FIXED_PIXELS:
            return self._any_shape
        self._uses[shape] = self._uses.pop(shape, 0) + 1  # and so last in the dictionary's order
        if len(self._uses) > self._KEPT_SHAPES:
            stalest = next(iter(self._uses))
            del self._uses[stalest]
            self._fixed.pop(stalest, None)
        if self._uses[shape] == self._USES_BEFORE_FIXING:
            self._fixed[shape] = self._compile(shape)
        return self._fixed.get(shape, self._any_shape)

    def _compile(self, shape: tuple[int, ...] | None) -> Any:
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            # Left to itself OpenVINO picks 16 bits where it can, too few for a pixel coordinate.
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,  # the decoder needs a core too
        }
        try:
            graph = self._core.read_model(self._onnx)
            if shape:
                graph.reshape(list(shape))
            return self._core.compile_model(graph, "CPU", settings).create_infer_request()
        except RuntimeError as error:
            raise ModelError("OpenVINO cannot compile a graph of this model") from error


def _on_cuda(onnx: bytes) -> Graph:
    provider = "CUDAExecutionProvider"
    advice = "needs an NVIDIA GPU and `pip install 'dronespot[cuda]'`"
    try:
        import onnxruntime
    except ModuleNotFoundError as error:
        raise UsageError(f"device cuda {advice}") from error
    if provider not in onnxruntime.get_available_providers():
        raise UsageError(f"device cuda {advice}")
    session = onnxruntime.InferenceSession(onnx, providers=[provider])
    if provider not in session.get_providers():  # it has fallen back to the CPU
        raise UsageError(f"device cuda could not start; it {advice}")
    session.disable_fallback()

    def run(pixels: Pixels) -> tuple[Boxes, Floats]:
        boxes, scores = session.run(["boxes", "scores"], {"pixels": pixels})
        return boxes, scores

    return run
