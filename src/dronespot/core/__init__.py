"""Boxes, detections, the model card and errors: what every other layer speaks in."""
