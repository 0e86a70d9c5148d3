"""From a camera's address to its newest frame."""
