"""Releases of Intel's Math Kernel Library that crash or clash."""
