import pytest
import torch

from sgg_core.errors import InputError
from sgg_core.support import devices


@pytest.fixture(autouse=True)
def one_old_gpu(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available.\nFor debugging consider…")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", fail)
    monkeypatch.setattr(devices, "_failures", {"cpu": None})
    monkeypatch.delenv(devices.VARIABLE, raising=False)


def test_a_gpu_that_cannot_run_gives_way_to_the_cpu_and_that_is_said_once(caplog):
    assert [devices.choose_device().type for _ in range(2)] == ["cpu", "cpu"]
    note = "The GPU cuda:0 cannot run (CUDA error: no kernel image is available), so the CPU is used."
    assert caplog.messages == [note] == [devices.fallback_note()]


def test_it_is_refused_if_the_user_asked_for_it(monkeypatch):
    monkeypatch.setenv(devices.VARIABLE, "cuda")
    with pytest.raises(InputError, match=r"cuda:0 cannot run.*Use --device cpu"):
        devices.choose_device()


def test_a_missing_second_card_is_named(monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "1")
    with pytest.raises(InputError, match=r"no device 'cuda:1' here.*cuda:0\. Start one process for each GPU"):
        devices.choose_device()
