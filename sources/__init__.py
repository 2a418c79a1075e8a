"""The outside world, read into tables."""
