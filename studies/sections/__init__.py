"""The sections of the study file, by subject."""
