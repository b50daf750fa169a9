"""Turns the faults that rules see into findings: severity, suppression and baselines."""
