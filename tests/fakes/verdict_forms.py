"""The fields of each built-in rubric's verdict."""

from ideatrace.stages.judging.scores import form_of
from ideatrace.studies.sections.judging import BUILT_IN

FORMS = {name: form_of(rubric) for name, rubric in BUILT_IN.items()}
