"""The study file's schema, its templates and the starter corpus."""
