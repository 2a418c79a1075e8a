"""What a study has paid for, at the prices in its file."""

from collections.abc import Mapping, Sequence
from typing import get_args

from ..studies.model_spec import ModelSpec, Price
from ..studies.schema import Study
from ..studies.services import title_of
from ..studies.training import SFT, Objective
from ..warehouse.ledger import Spend
from .generation import scorer_of
from .idea_sets.card_attribution import card_scorer
from .planning import Outlay, cost_of
from .training.lessons import TEACHER_STAGE, stage_of


def priced(spend: Spend, study: Study | None, earlier: Mapping[str, Price]) -> Outlay:
    """A model that the study no longer names has its `earlier` price, if it had one."""
    spec = next((spec for spec in _models(study, spend.stage) if spec.title == spend.model), None) if study else None
    cost = cost_of(spec, spend.input_tokens, spend.output_tokens) if spec else None
    if spec is None and spend.model in (title_of("semantic_scholar"), title_of("openalex")):
        cost = 0.0
    elif spec is None and spend.model in earlier:
        cost = earlier[spend.model].of(spend.input_tokens, spend.output_tokens)
    return Outlay(spend.stage, spend.model, spend.calls, spend.input_tokens, spend.output_tokens, cost)


def _models(study: Study, table: str) -> list[ModelSpec]:
    """The models that may fill a table. One model can have another price in each role."""
    scorers = [scorer_of(study, generator)[0] for generator in study.generators]
    scorers += [*(entry.weights for entry in study.imports), study.attribution and study.attribution.proxy]
    roles = {
        "entities": [study.retrieval.entities],
        **dict.fromkeys(("ideas", "shuffled_ideas", "reported_sources"), study.generators),
        **dict.fromkeys(
            ("attributed_ideas", "shuffled_attributions", "decoy_attributions", "float32_attributions"), scorers
        ),
        "suggestions": study.citation_audit.models if study.citation_audit else [],
        **_idea_set_models(study),
    }
    judges = [model for section in (study.judging, study.calibration) if section for model in section.models]
    return [spec for spec in roles.get(table, [*judges, *study.embedders]) if spec]


def _idea_set_models(study: Study) -> dict[str, Sequence[ModelSpec | None]]:
    sets, training = study.idea_sets, study.training
    generators = sets.generators if sets else ()
    measuring = (*(sets.judges if sets else ()), *study.embedders)
    held_out = (training.monitor.judge, training.monitor.embedder) if training and training.monitor else ()
    in_training = (training and training.rewards.judge, study.embedder, *held_out)
    return {
        **dict.fromkeys(("source_roles", "instances"), (study.instances and study.instances.labeller, study.embedder)),
        "cards": generators,
        **dict.fromkeys(
            ("card_impact", "card_distances", "card_similarity", "card_labels", "rated_pair_distances"), measuring
        ),
        "card_grounding": (*measuring, *(card_scorer(study, generator)[0] for generator in generators)),
        TEACHER_STAGE: (training and training.sft and training.sft.teacher,),
        **dict.fromkeys(map(stage_of, (SFT, *get_args(Objective))), in_training),
    }
