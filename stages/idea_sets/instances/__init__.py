"""Instances: the sources of a target paper, with its own idea hidden."""
