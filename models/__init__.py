"""All that runs a neural model."""
