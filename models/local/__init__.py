"""The parts of a model that runs in this process: its weights, its tokens, and how it writes and judges."""
