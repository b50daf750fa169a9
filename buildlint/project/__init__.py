"""Joins the facts of all files: toolchains, targets and translation units."""
