"""The `compute` section of the study file."""

from pydantic import Field, field_validator

from .section import Count, Section, Text

LOCAL = "local"


class Compute(Section):
    """A Ray cluster for the models that no server holds."""

    ray: Text
    """`local` starts a cluster and `auto` joins this machine's. `[ray://]HOST:PORT` must equal your `RAY_ADDRESS`."""
    workers: Count | None = Field(default=None, le=4096)
    """How many copies of a model run at once. Unset, as many as fit."""
    cpus: Count | None = None
    """For each worker. Unset, its share of a node's."""
    gpus: int | None = Field(default=None, ge=0, strict=True)
    """For each worker. Unset, 1 if the cluster has any, or what the model's settings need."""

    @field_validator("ray")
    @classmethod
    def _an_address(cls, address: str) -> str:
        host, _, port = address.removeprefix("ray://").rpartition(":")
        if address not in ("auto", LOCAL) and not (host and "/" not in host and port.isdigit() and int(port) < 2**16):
            raise ValueError("must be auto, local, HOST:PORT or ray://HOST:PORT")
        return address
