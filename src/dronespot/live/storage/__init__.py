"""The data folder. A disk that fails is reported, and never stops an alert."""
