"""Prompts: Jinja templates that a study may replace. Papers and ideas enter only as values, so they stay text."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ...studies.schema import Prompts
from ..interface import Field

_ENVIRONMENT = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def reply_format(spec: ModelSpec, fields: Sequence[Field]) -> str:
    if spec.provider != "hf":
        return "json"
    return "probabilities" if any(field.kind == "score" for field in fields) else "fields"


class Prompt:
    """One template, for one model. A template that does not place `answer_format` gets it at its end.

    `file` goes before the study's replacement, and that before the packaged template.
    """

    def __init__(
        self, name: str, replaced: Prompts, spec: ModelSpec, fields: Sequence[Field], file: Path | None = None
    ) -> None:
        packaged = files(__package__ or "")
        self._file = file or getattr(replaced, name, None) or packaged / f"{name}.j2"
        self.format = reply_format(spec, fields)
        instruction = _ENVIRONMENT.from_string((packaged / "answer_format.j2").read_text(encoding="utf-8"))
        self._answer_format = instruction.render(format=self.format, fields=fields).strip() if fields else ""
        try:
            self._template = _ENVIRONMENT.from_string(self._file.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise IdeatraceError(f"{self._file}: not UTF-8 text; save it as UTF-8") from None
        except TemplateError as error:
            raise IdeatraceError(f"{self._file}: line {getattr(error, 'lineno', 1)}: {error.message}") from None

    def render(self, **values: Any) -> str:
        try:
            text = self._template.render(answer_format=self._answer_format, **values).strip()
        except TemplateError as error:
            known = ", ".join([*values, "answer_format"])
            raise IdeatraceError(f"{self._file}: {error.message}; this template can use {known}") from None
        except (TypeError, ValueError, ArithmeticError) as error:
            raise IdeatraceError(f"{self._file}: an expression in it failed: {error}") from None
        return text if self._answer_format in text else f"{text}\n\n{self._answer_format}"
