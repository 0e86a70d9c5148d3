"""Scoring any detector's results against labels."""
