"""The `execution` section of the study file."""

from .section import Section


class Execution(Section):
    pass
