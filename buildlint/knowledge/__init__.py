"""What each release of a tool ships, as data files with their sources."""
