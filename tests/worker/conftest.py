import pytest
import torch

from benchmarks.speed import random_model


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("--device")


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    return random_model.save(random_model.make("tiny"), tmp_path_factory.mktemp("tiny"))


@pytest.fixture(autouse=True)
def inference():
    with torch.inference_mode():
        yield
