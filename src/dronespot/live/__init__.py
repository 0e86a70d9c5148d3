"""Live cameras: their events, the store, alerts and the page. Needs the `live` extra."""
