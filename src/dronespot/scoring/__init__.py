"""From what was measured along a track to a probability for each label."""
