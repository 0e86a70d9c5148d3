"""Find and track small drones in pictures and video."""

from dronespot.core.detections import NO_TRACK, Detections
from dronespot.core.errors import DronespotError, InputError, ModelError, OutputError, UsageError
from dronespot.core.telemetry import switch_off_telemetry
from dronespot.pipeline.detector import Detector
from dronespot.pipeline.result import Result
from dronespot.tracking.lookout import Bearings

__all__ = [
    "NO_TRACK",
    "Bearings",
    "Detections",
    "Detector",
    "DronespotError",
    "InputError",
    "ModelError",
    "OutputError",
    "Result",
    "UsageError",
]

# No module above imports a runtime until a model is loaded.
switch_off_telemetry()
