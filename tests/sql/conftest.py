import pytest

from fakes.study_tables import analysed


@pytest.fixture(params=["rough", "sparse"])
def study(request):
    return analysed(request.param)
