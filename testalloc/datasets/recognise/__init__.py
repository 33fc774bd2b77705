"""The first step: what a table's columns and rows mean."""
