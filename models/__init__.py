"""All that runs a neural model."""

import os

# A forward pass is thousands of short parallel steps. By default a thread spins for milliseconds after each, so one
# other busy process on the same cores slowed decoding fifteenfold. OpenMP reads this when torch is first imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
