"""What cannot be recomputed: what each study pinned, people's ratings, and open batches."""
