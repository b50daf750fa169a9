"""Streaming readers for what a build or a run produced: logs, reports, wheels, libraries and traces."""
