"""The search for an idea's prior work, against which global novelty is judged."""
