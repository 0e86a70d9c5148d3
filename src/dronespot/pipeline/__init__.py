"""From a source to results: the `Detector`, its threads and its outputs."""
