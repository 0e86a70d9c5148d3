"""Drawn drones and look-alikes, cut-outs of real ones, and pictures and video made of them."""
