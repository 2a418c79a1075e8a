"""What a study has paid for, at the prices in its file."""

from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from ..models.budget import Budget
from ..models.calls import Calls
from ..models.identity import Identities
from ..models.prompts import completed
from ..models.providers import Providers
from ..studies.model_spec import ModelSpec, Price
from ..studies.pins import Pins
from ..studies.schema import Study
from ..studies.services import title_of
from ..studies.training import SFT, Objective
from ..warehouse.batches import Batches
from ..warehouse.home import Home
from ..warehouse.ledger import Ledger, Spend
from ..warehouse.recipe import Recipe
from ..warehouse.records import Records
from .generation import scorer_of
from .idea_sets.card_attribution import card_scorer
from .outlays import Outlay, cost_of
from .training.lessons import TEACHER_STAGE, stage_of


def priced(spend: Spend, study: Study | None, earlier: Mapping[str, Price]) -> Outlay:
    """A model that the study no longer names has its `earlier` price, if it had one."""
    spec = next((spec for spec in _models(study, spend.stage) if spec.title == spend.model), None) if study else None
    cost = cost_of(spec, 0, 0) if spec else None
    if price := spec.price if spec else earlier.get(spend.model):
        read, written = spend.batched_input_tokens, spend.batched_output_tokens
        cost = price.of(spend.input_tokens - read, spend.output_tokens - written) + price.of(read, written, True)
    elif spec is None and spend.model in (title_of("semantic_scholar"), title_of("openalex")):
        cost = 0.0
    return Outlay(spend.stage, spend.model, spend.calls, spend.input_tokens, spend.output_tokens, cost)


def spend_rows(home: Home, study: Study, ledger: Ledger, recipes: Sequence[Recipe]) -> Iterator[tuple[object, ...]]:
    """The rows of the table `spend`."""
    prices, stages = Records(home.records).prices(study.name), {recipe.name: recipe.stage for recipe in recipes}
    for one in ledger.spend(study.name):
        counts = one.calls, one.batched_calls, one.failed_attempts, one.input_tokens, one.output_tokens
        yield stages.get(one.stage, "training"), one.stage, one.model, *counts, priced(one, study, prices).cost


def committed(home: Home, study: Study, ledger: Ledger) -> float:
    """What counts against `budget`: the served models' calls, and the most that uncollected batches can cost."""
    prices = Records(home.records).prices(study.name)
    served = {*prices, *(model.title for model in study.served_models)}
    spent = sum(priced(one, study, prices).cost or 0 for one in ledger.spend(study.name) if one.model in served)
    return spent + sum(batch.most_cost for batch in Batches(home.records).open(study.name))


def study_calls(home: Home, study: Study, ledger: Ledger, table: str = "") -> Calls:
    """Within the study's budget, and on its cluster. `calls.providers.unload()` leaves that."""
    records = Records(home.records)
    records.remember_prices(study)
    budget = None if study.budget is None else Budget(study.budget, lambda: committed(home, study, ledger))
    records.keep_pins(study.name, completed(records.pins(study.name) or Pins()))
    providers = Providers(study.compute)
    identities = Identities(records, study.name, accelerated=providers.accelerated)
    return Calls(home, study.name, study.seed, table, ledger, identities, providers, budget=budget)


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
