"""Exact next-token logits from a transformers model, with as little repeated work as its architecture allows."""
