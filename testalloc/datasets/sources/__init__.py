"""The sources that are known by name."""
