"""Indexes in which references are looked up: a file, a corpus or a service."""
