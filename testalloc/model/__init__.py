"""One day of the world: what is shipped, used, found and reported."""
