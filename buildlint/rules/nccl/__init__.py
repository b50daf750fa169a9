"""Debug settings that flood the logs of distributed PyTorch."""
