"""Spreads local models over a Ray cluster. Only the driver reads and writes the ledger."""
