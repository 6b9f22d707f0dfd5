import ipaddress
from dataclasses import replace

import psutil
import pytest

import lfc
from lfc.asking.cache import Cache
from lfc.backends.cluster import _share_of_a_worker
from tests.scoring import settings_of


def listening(processes):
    connections = (c for process in processes for c in process.net_connections())
    found = {ipaddress.ip_address(c.laddr.ip) for c in connections if c.status == "LISTEN"}
    return {getattr(address, "ipv4_mapped", None) or address for address in found}


@pytest.mark.slow
def test_two_workers_answer_as_one_process_though_one_is_killed(tiny_model, monkeypatch):
    suite, model = lfc.SuiteSettings(cases=150), settings_of(tiny_model, cache=False)
    alone, put, seen = lfc.run(suite, model), Cache.put, []

    def kill_a_worker_once(cache, replies):
        if not seen:
            family = [p for p in psutil.Process().children(True) if p.status() != "zombie"]
            workers = [p for p in family if "Worker" in "".join(p.cmdline()[:1])]
            seen.extend([len(workers), listening(family)])
            max(workers, key=lambda process: process.cpu_times().user).kill()
        put(cache, replies)

    monkeypatch.setattr(Cache, "put", kill_a_worker_once)
    spread = lfc.run(suite, replace(model, workers=2))
    workers, addresses = seen
    assert workers == 2
    assert addresses
    assert all(address.is_loopback for address in addresses)
    assert spread.record.asked == alone.record.asked
    assert spread.record.model == alone.record.model
    expected = alone.answers()["probability"].to_list()
    assert spread.answers()["probability"].to_list() == pytest.approx(expected, abs=1e-5)
    assert spread.metrics.families == alone.metrics.families


@pytest.mark.parametrize(
    ("machines", "settings", "share"),
    [
        ([{"CPU": 6}] * 2, {"workers": 3}, {"num_cpus": 3}),
        ([{"CPU": 4, "GPU": 1}], {"workers": 2, "device": "cpu"}, {"num_cpus": 2}),
        ([{"CPU": 2}, {"CPU": 9, "GPU": 2}], {"workers": 2}, {"num_gpus": 1, "num_cpus": 1}),
        ([{"CPU": 9, "GPU": 3}] * 2, {"workers": 3, "backend": "vllm", "tensor_parallel": 2}, None),
        ([{"CPU": 2}], {"workers": 3}, None),
    ],
)
def test_workers_get_what_fits_on_a_machine(machines, settings, share):
    nodes = [{"Alive": True, "Resources": machine} for machine in machines]
    if share:
        assert _share_of_a_worker(nodes, lfc.ModelSettings(**settings)) == share
    else:
        with pytest.raises(lfc.LfcError, match="room for 2 workers"):
            _share_of_a_worker(nodes, lfc.ModelSettings(**settings))
