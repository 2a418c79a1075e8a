"""Stand-ins for a later release of ideatrace."""

import shutil
from contextlib import contextmanager
from unittest.mock import patch

import yaml

from ideatrace.models import prompts
from ideatrace.stages.running import upgrades
from ideatrace.studies.schema import Study
from ideatrace.studies.sections.ideas import Ideas
from ideatrace.studies.sections.judging import Judging
from ideatrace.warehouse.recipe import Recipe

NEW_WORDS = "Be brief."


@contextmanager
def other_code():
    with (
        patch.object(Recipe, "code_version", property(lambda recipe: "later")),
        patch.object(upgrades, "source_version", lambda: "later"),
    ):
        yield


@contextmanager
def other_prompts_and_defaults(folder):
    """Every template gains words, judges get a temperature, and three defaults of the schema change."""
    packaged = shutil.copytree(prompts.FOLDER, folder / "packaged")
    for file in packaged.glob("*.j2"):
        file.write_text(f"{NEW_WORDS} {file.read_text(encoding='utf-8')}", encoding="utf-8")
    sampling = yaml.safe_load((packaged / "sampling.yaml").read_bytes())
    sampling["judge"]["openai"] = {"temperature": 0.125}
    (packaged / "sampling.yaml").write_text(yaml.safe_dump(sampling), encoding="utf-8")
    try:
        with (
            other_code(),
            patch.object(prompts, "FOLDER", packaged),
            patch.object(Ideas.model_fields["temperature"], "default", 0.7),
            patch.object(Ideas.model_fields["top_p"], "default", 0.8),
            patch.object(Judging.model_fields["max_tokens"], "default", 999),
        ):
            _rebuild()
            with patch.object(Study.model_fields["ideas"], "default", Ideas()):
                _rebuild()
                yield
    finally:
        _rebuild()


def _rebuild():
    for section in (Ideas, Judging, Study):
        section.model_rebuild(force=True)
