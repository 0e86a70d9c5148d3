"""From a frame to measured candidates: proposals, the classifiers, and their crop budget."""
