"""For each kind of network: its samples, its loss, and how it is judged."""
