"""Tracks to events, with zones and clips, for live cameras and recordings alike."""
