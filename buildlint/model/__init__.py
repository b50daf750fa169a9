"""The types that every stage shares. Nothing here reads a file or knows a rule."""
