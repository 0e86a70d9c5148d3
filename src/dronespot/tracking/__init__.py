"""Detections over time to tracks."""
