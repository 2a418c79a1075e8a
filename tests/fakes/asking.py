"""Asks a scripted server for ideas, without a study."""

from ideatrace.models.asking import ask, sampling_for
from ideatrace.models.interface import Request, Sampling
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.studies.model_spec import ModelSpec

PROMPT = 'Give "core_idea" and nothing else about parsing, tagging, translation, speech or search.'


def ask_ideas(calls, model, count=1, prompt=PROMPT, attempts=1, **sampling):
    spec = ModelSpec(**model)
    sampling = sampling_for(spec, Sampling(**{"temperature": 1, "max_tokens": 50} | sampling))
    return ask(calls, spec, [Request(prompt, IDEA_FORM, sampling, (n,)) for n in range(count)], attempts)


def statuses(outcomes):
    return [outcome.status for outcome in outcomes]
