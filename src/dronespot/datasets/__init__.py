"""Labelled pictures from the folders that people keep them in."""
