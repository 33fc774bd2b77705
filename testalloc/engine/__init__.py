"""The loop, and running it on this machine's cores or on a cluster."""
