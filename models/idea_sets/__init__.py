"""The prompts and the judges of idea cards, for evaluation and for rewards alike."""
