"""What a study has paid for, and what its budget has left."""

from collections.abc import Iterator, Sequence

from ..models.budget import Budget
from ..models.calls import Calls
from ..models.identity import Identities
from ..models.prompts import completed
from ..models.providers import Providers
from ..studies.pins import Pins
from ..studies.schema import Study
from ..warehouse.batches import Batches
from ..warehouse.home import Home
from ..warehouse.ledger import Ledger
from ..warehouse.recipe import Recipe
from ..warehouse.records import Records


def spend_rows(study: Study, ledger: Ledger, recipes: Sequence[Recipe]) -> Iterator[tuple[object, ...]]:
    """The rows of the table `spend`."""
    stages = {recipe.name: recipe.stage for recipe in recipes}
    for one in ledger.spend(study.name):
        counts = one.calls, one.batched_calls, one.failed_attempts, one.input_tokens, one.output_tokens
        answered_by = "; ".join(sorted(one.answered_by)) or None
        yield stages.get(one.stage, "training"), one.stage, one.model, *counts, one.whole_cost, answered_by


def committed(home: Home, study: Study, ledger: Ledger) -> float:
    """What counts against `budget`: served models' replies, and the most that calls without one yet can cost."""
    spent = sum(one.served_cost for one in ledger.spend(study.name, study.served_models))
    in_batches = sum(batch.most_cost for batch in Batches(home.records).open(study.name))
    return spent + in_batches + ledger.reserved(study.name)[1]


def study_calls(home: Home, study: Study, ledger: Ledger, table: str = "") -> Calls:
    """Within the study's budget, and on its cluster. `calls.providers.unload()` leaves that."""
    ledger.book_prices(study.name, study.served_models)
    budget = None if study.budget is None else Budget(study.budget, lambda: committed(home, study, ledger))
    records = Records(home.records)
    records.keep_pins(study.name, completed(records.pins(study.name) or Pins()))
    providers = Providers(study.compute)
    identities = Identities(records, study.name, accelerated=providers.accelerated)
    return Calls(home, study.name, study.seed, table, ledger, identities, providers, budget=budget)
