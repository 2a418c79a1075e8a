"""Spreads `hf` and `vllm` models over a Ray cluster. Only the driver reads and writes the ledger."""
