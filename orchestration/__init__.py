"""The ways in: Dagster definitions and the command line."""

import os

# Set before the libraries that read them are imported.
os.environ.setdefault("DAGSTER_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# Its idle threads would otherwise spin for a tenth of a second after every product.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
