import pytest

from pipeline import StudyError
from pipeline.work import memory


def test_workers_are_fitted_to_the_memory(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 8e9)
    assert memory.fit_workers(16, 2e9, None, "") == 3
    assert memory.fit_workers(16, 2e9, 4, "") == 1
    assert memory.fit_workers(2, 1e6, None, "") == 2
    with pytest.raises(StudyError, match=r"needs about 9\.5 GB.*sample it"):
        memory.fit_workers(1, 9e9, None, "sample it")


@pytest.mark.parametrize(
    ("line", "folder", "limit", "stat"),
    [
        ("0::/jobs/ours", "", "memory.max", "anon"),
        ("4:cpu,memory:/jobs/ours", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_the_limit_of_an_outer_control_group_counts(tmp_path, line, folder, limit, stat):
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(f"7:pids:/other\n{line}\n")
    jobs = tmp_path / "sys/fs/cgroup" / folder / "jobs"
    (jobs / "ours").mkdir(parents=True)
    (jobs / "ours" / limit).write_text("max\n")
    (jobs / limit).write_text("4000000000\n")
    (jobs / "memory.stat").write_text(f"file 9\n{stat} 1000000000\n")
    assert list(memory.cgroup_room(tmp_path)) == [3e9]
