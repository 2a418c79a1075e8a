"""Writes the study of a new run of `ideatrace ideate`, fitted to its library and to this machine."""

import sys
from datetime import date, timedelta

import typer

from ...stages.ideate.library import check_method, count_on_topic
from ...stages.ideate.model_choice import default_model, downloads, notes_on_default, precision_for
from ...studies.errors import counted
from ...studies.ideation import IdeationRequest, checked, save_study, study_settings
from ...studies.model_spec import named_model
from ...warehouse.home import Home
from ..terminal import tell
from .ideate_run import calls_of, ranked_library, read_corpus

HARVEST_DAYS = 30


def begin(home: Home, request: IdeationRequest) -> IdeationRequest:
    """Gives the request as it then stands."""
    model = named_model(request.model) if request.model else default_model()
    settings = study_settings(request, model, date.today() - timedelta(HARVEST_DAYS))
    study = checked(settings)
    check_method(study)
    papers, citations = read_corpus(home, study, freeze=False, notes=[])
    bare = papers["abstract"].null_count()
    question = (
        f"{bare:,} of {counted(papers.height, 'paper')} have no abstract. Ask arXiv and Semantic Scholar for them?"
    )
    if bare and not request.fetch_abstracts and _can_ask() and typer.confirm(question, err=True):
        request = request.model_copy(update={"fetch_abstracts": True})
        return request if home.saved_study(request.name).exists() else begin(home, request)
    for note in (*(() if request.model else notes_on_default(model)), *downloads(study)):
        tell(f"Note: {note}")
    with calls_of(home, study) as calls:
        related = count_on_topic(study, ranked_library(calls, study, papers, citations), study.topics[0])
        # Small enough to differ.
        settings["retrieval"]["papers"] = min(study.retrieval.papers, related, max(2, related // 2))
        proxy = study.attribution and study.attribution.proxy
        spec, written = (
            (proxy, settings["attribution"]["proxy"]) if proxy else (study.generators[0], settings["generators"][0])
        )
        if spec.provider.opens_weights:
            tell(f"Finding the fastest precision for {spec.name} on this machine.")
            written["dtype"] = precision_for(calls, spec, papers)
    save_study(home.saved_study(study.name), settings)
    return request


def _can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()
