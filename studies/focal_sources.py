"""Where a citation audit's papers come from."""

FocalSources = tuple[str, ...]
