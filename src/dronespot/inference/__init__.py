"""From a model file to detections. Nothing here knows a network's architecture."""
