"""Clients of arXiv, Semantic Scholar and OpenAlex. An outage is an error, never an empty result."""
