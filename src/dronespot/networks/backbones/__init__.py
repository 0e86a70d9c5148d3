"""Backbones. Those for anchor detectors take no arguments and state their `maps`."""
