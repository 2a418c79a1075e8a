"""What `ideatrace ideate` has shown, so that `--more` goes on from it."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from ...studies.errors import IdeatraceError
from ...studies.ideation import IdeationRequest
from ...studies.shared_files import replacing
from ..home import Home


class Ideation(BaseModel, validate_by_name=True, serialize_by_alias=True):
    format: Literal[1] = 1
    request: Annotated[IdeationRequest, Field(alias="wish")]
    shown: list[str] = []
    # The idea that each number was last shown with.
    numbers: dict[int, str] = {}

    @classmethod
    def of(cls, home: Home, request: IdeationRequest) -> Self:
        if request.study:
            raise IdeatraceError("--study: it names the run for --more or --develop; give one of them, or leave it out")
        return cls.named(home, request.name) or cls(request=request)

    @classmethod
    def named(cls, home: Home, study: str) -> Self | None:
        path = _folder(home) / f"{study}.json"
        return cls._read(path) if path.exists() else None

    @classmethod
    def latest(cls, home: Home, given: IdeationRequest, option: str = "--more") -> Self:
        """The last run that agrees with every option that was given."""
        paths = sorted(_folder(home).glob("*.json"), key=lambda path: -path.stat().st_mtime_ns)
        runs = (cls._read(path) for path in paths if given.study in (None, path.stem))
        options = given.model_copy(update={"study": None})
        if found := next((one for one in runs if options.fits(one.request)), None):
            return found
        if given.study and all(path.stem != given.study for path in paths):
            advice = "give the command in the folder in which the run was made, or set IDEATRACE_HOME"
            raise IdeatraceError(f'--study: {home.root} holds no run "{given.study}"; {advice}')
        if given.context and any(
            options.model_copy(update={"context": None}).fits(cls._read(path).request) for path in paths
        ):
            raise IdeatraceError(
                "--context: no run has these notes. Leave the option out to go on with a run's own, "
                f"or leave out {option} to begin a run with these"
            )
        which = "with this topic and these options " * bool(paths)
        raise IdeatraceError(f"{option}: {home.root} holds no run {which}to go on from; leave it out to begin one")

    def note(self, home: Home, shown: dict[int, str]) -> None:
        if self.numbers | shown != self.numbers:
            self.shown, self.numbers = list(dict.fromkeys([*self.shown, *shown.values()])), self.numbers | shown
            self.save(home)

    def save(self, home: Home) -> None:
        with replacing(_folder(home) / f"{self.request.name}.json", alone=True) as draft:
            draft.write_text(self.model_dump_json(exclude_none=True), encoding="utf-8")

    @classmethod
    def _read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            raise IdeatraceError(f"{path}: damaged, or written by a newer ideatrace; move it away") from None


def _folder(home: Home) -> Path:
    return home.internal / "ideate"
