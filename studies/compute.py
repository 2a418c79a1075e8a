"""The `compute` section of the study file."""

from pydantic import Field, field_validator

from .section import Count, Section, Text

LOCAL = "local"


class Compute(Section):
    """A Ray cluster for the `hf` and `vllm` models. `cpus` and `gpus` are one worker's; None fits the cluster."""

    ray: Text
    workers: Count | None = Field(default=None, le=4096)
    cpus: Count | None = None
    gpus: int | None = Field(default=None, ge=0, strict=True)

    @field_validator("ray")
    @classmethod
    def _an_address(cls, address: str) -> str:
        host, _, port = address.removeprefix("ray://").rpartition(":")
        if address not in ("auto", LOCAL) and not (host and "/" not in host and port.isdigit() and int(port) < 2**16):
            raise ValueError("must be auto, local, HOST:PORT or ray://HOST:PORT")
        return address
