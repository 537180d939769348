import pytest

from benchmarks import gpu_check


def test_the_gpu_check_runs_on_a_cpu_with_a_tiny_shape(capsys):
    assert gpu_check.main(["--shape", "tiny", "--peak-tflops", "0.0001"]) is None
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines()[-8:]]
    assert [row[:2] for row in rows] == [
        [part, who] for part in ("engine", "sft", "dpo", "grpo") for who in ("Turnwright", "plain")
    ]
    assert all(float(row[2].replace(",", "")) > 0 < float(row[5].rstrip("%")) for row in rows)


def test_the_full_shape_is_refused_without_a_gpu(capsys):
    with pytest.raises(SystemExit):
        gpu_check.main([])
    assert "no CUDA GPU" in capsys.readouterr().err
