"""A GPU with unified memory whose runtime keeps a copy of host memory, as rusticl does on Mali."""

from runs import run_program


def test_batches_copy_only_the_memory_that_is_shared():
    source = """
        import ctypes, mmap
        layer = ctypes.CDLL(os.environ["OPENCL_LAYERS"])
        copied = ctypes.c_size_t.in_dll(layer, "shadow_bytes_copied")
        x = sw.asarray(np.zeros(1 << 20, np.int32))
        for step in range(1, 4):
            x[:4] += 1
            assert x[2:6].tolist() == [step, step, 0, 0]
        assert np.asarray(x).sum() == 12
        assert copied.value == 0

        pages = np.frombuffer(mmap.mmap(-1, 8192), np.int32)
        shared = sw.from_dlpack(pages, device="opencl", copy=False)
        pages += 1
        shared += x[:2048]
        assert pages[2:6].tolist() == [4, 4, 1, 1]
        assert copied.value > 0
    """
    run_program(source, "intel", "integrated,shadowed")
