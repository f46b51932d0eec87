"""scikit-learn and scipy.stats compute on our arrays, and leave the results on their device."""

from support import ROOT, run_python


def test_clients(cpu_or_gpu):
    dtypes = ["float32", "float64"] if cpu_or_gpu.properties["host_memory"] else ["float32"]
    source = f"""
        import sys
        sys.path.append({str(ROOT / "tests" / "python")!r})
        import clients
        for dtype in {dtypes}:
            clients.compare({cpu_or_gpu.name!r}, dtype)
    """
    assert run_python(source, SCIPY_ARRAY_API="1").split() == dtypes
