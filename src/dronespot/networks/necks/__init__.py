"""Necks. Each is built from a backbone's `maps`, and states its own."""
