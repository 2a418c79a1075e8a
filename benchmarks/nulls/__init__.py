"""Simulated studies in which the truth is known. Each module but `scoring` has a `simulate(studies, seed)`."""
