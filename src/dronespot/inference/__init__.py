"""Runs a model file's graphs on a runtime. Nothing here knows a network's architecture."""
