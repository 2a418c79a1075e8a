"""Estimates, intervals and tests that several subjects use."""
