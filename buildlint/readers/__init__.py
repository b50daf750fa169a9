"""Readers turn one file format each into facts. They know no rule."""
