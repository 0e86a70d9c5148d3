"""From labelled pictures to a model file. Needs the `train` extra."""
