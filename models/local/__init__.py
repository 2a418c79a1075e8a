"""The `hf` provider: transformers models in this process."""
