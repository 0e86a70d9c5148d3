"""How the papers train: anchors and their assignment, resized pictures, mosaics."""
