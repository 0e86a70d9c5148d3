"""Samples at the pictures' own scale: crops of real ones, with objects pasted in."""
