"""`doctor` and `inspect`: gives the rules the facts of a machine or of an artifact, instead of those of a project."""
