"""Counties, their names, and values given by county."""
