"""Turns fixes into new bytes, and those into a patch or into files."""
