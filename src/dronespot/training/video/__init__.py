"""What is learnt from video: the motion network, and the scorer."""
