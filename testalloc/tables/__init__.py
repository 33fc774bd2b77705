"""From bytes to a grid of cells. Nothing here knows about counties."""
