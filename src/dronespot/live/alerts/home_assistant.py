"""The topics by which Home Assistant discovers a camera's sensor and image."""

import json

from dronespot.live.config import CameraConfig


def discovery_topics(instance: str, kind: str = "+", camera: str = "+") -> str:
    return f"homeassistant/{kind}/{instance}/{camera}/config"


def discovery(instance: str, root: str, topic: str, camera: CameraConfig) -> dict[str, str]:
    """`root` is the instance's topic, and `topic` the camera's."""
    device = f"{instance}-{camera.slug}"
    entities = {
        "binary_sensor": {
            "name": "Drone",
            "state_topic": f"{topic}/drone",
            "device_class": "occupancy",
        },
        "image": {
            "name": "Snapshot",
            "image_topic": f"{topic}/snapshot",
            "content_type": "image/jpeg",
        },
    }
    shared = {
        "device": {"identifiers": [device], "name": camera.name, "model": "dronespot"},
        "availability": [{"topic": f"{parent}/available"} for parent in (root, topic)],
        "availability_mode": "all",
    }
    return {
        discovery_topics(instance, kind, camera.slug): json.dumps(
            entity | shared | {"unique_id": f"{device}-{kind}"}
        )
        for kind, entity in entities.items()
    }
