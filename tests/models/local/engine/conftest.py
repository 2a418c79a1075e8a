import pytest
import torch


@pytest.fixture(autouse=True)
def two_threads():
    """So that the engines run in two lanes, whatever the machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)
