"""The second step: from recognised rows to repaired daily counts."""
