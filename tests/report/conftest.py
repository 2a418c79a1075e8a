import pytest

from fakes.study_tables import analysed, publish


@pytest.fixture(scope="session")
def rough():
    """A warehouse with the rough study, beside another whose rows must not reach its report."""
    return publish(analysed("rough"), analysed("sparse").renamed("other"))
