"""Simulated studies in which the truth is known. Each part has a `simulate(studies, seed)`."""
