"""The libraries that dronespot runs on report their usage unless told not to before import."""

import os

_SWITCHES = ("OPENVINO_TELEMETRY_OPTOUT", "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")


def switch_off_telemetry() -> None:
    """NNCF reports through OpenVINO's package, and obeys the same switch."""
    os.environ.update(dict.fromkeys(_SWITCHES, "1"))
