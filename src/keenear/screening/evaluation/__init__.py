"""Measure a screening model, and choose its thresholds."""
