"""What every part shares: errors, array types, comparing text, and writing files safely."""
