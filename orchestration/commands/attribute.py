"""`ideatrace attribute`: runs a study of one imported file."""

from pathlib import Path

import yaml
from pydantic import ValidationError

from ...studies.errors import IdeatraceError
from ...studies.loading import explain, load_study, name_from
from ...studies.model_spec import named_model, named_weights
from ...studies.schema import Study
from ...warehouse.home import Home
from .run import run_study


def attribute_file(
    home: Home, file: Path, model: str, name: str | None, own: bool, shuffles: int, decoy: bool, embedder: str | None
) -> None:
    file = file.resolve()
    scorer = {"model": named_weights(model), "label": model}
    study = {
        "name": name or name_from(file) or "attributed",
        "embedder": embedder and named_model(embedder),
        "imports": [{"file": str(file)} | ({"weights": scorer} if own else {})],
        "attribution": {"shuffles": shuffles, "decoy": decoy} | ({} if own else {"proxy": scorer}),
    }
    try:
        Study.model_validate(study)
    except ValidationError as error:
        raise IdeatraceError(explain(error.errors()[0]).split(": ", 1)[-1]) from None
    path = home.internal / "attribute" / f"{study['name']}.yaml"
    if name is None and (earlier := _earlier_file(path)) not in (None, file):
        raise IdeatraceError(f'the study "{study["name"]}" holds the results of {earlier}; choose a --name')
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
    run_study(home, str(path), None)


def _earlier_file(path: Path) -> Path | None:
    try:
        return load_study(path).imports[0].file
    except IdeatraceError:
        return None
