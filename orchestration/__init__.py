"""The ways in: Dagster definitions and the command line."""
