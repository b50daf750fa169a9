"""Profiler traces that analysis tools cannot load."""
