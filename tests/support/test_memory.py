import psutil
import pytest

from spikeising.support import memory
from spikeising.support.errors import InputError


def test_a_job_is_refused_with_what_it_needs_only_if_it_cannot_fit():
    memory.require_memory(1e6, "A small job", "Use less.")
    with pytest.raises(InputError, match=r"A vast job needs about 1000000.0 GB .* Use less\."):
        memory.require_memory(1e15, "A vast job", "Use less.")


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("0::/job/step", "job/memory.max"),
        ("4:memory:/job/step", "memory/job/memory.limit_in_bytes"),
    ],
)
def test_the_limit_of_a_cluster_job_counts(line, file, tmp_path, monkeypatch):
    limit = psutil.Process().memory_info().rss + 500_000_000
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"{limit}\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "own").write_text(f"3:cpu:/other\n{line}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.spare_memory() == pytest.approx(5e8, rel=0.05)


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="no limit on addresses here")
def test_reserved_addresses_count_only_under_a_limit_on_addresses(monkeypatch):
    limit = psutil.RLIM_INFINITY
    monkeypatch.setattr(psutil.Process, "rlimit", lambda *_: (limit, limit))
    assert memory.threads_that_fit(64, per_thread=1e3) == 64
    limit = psutil.Process().memory_info().vms + 500_000_000
    assert memory.spare_memory() == pytest.approx(1.6e8, rel=0.1)
    assert memory.threads_that_fit(64, per_thread=1e3) == 2
