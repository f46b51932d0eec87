from differential import ANY, BOOLS, COMPLEX, CUBES, INTEGERS, MATRICES, Row

# Which results a NaN reaches in their real or imaginary parts depends on the algorithm.
REALS = (*MATRICES[:2], MATRICES[3], CUBES[1], *INTEGERS[1:], *BOOLS)
SIGNALS = (*REALS, *COMPLEX)


def along_an_axis(name):
    def function(xp, x):
        transform = getattr(xp.fft, name)
        return transform(x), transform(x, 7, 0, "ortho"), transform(x, n=2, norm="forward")

    return Row("fft", function, SIGNALS, ulps=4)


def over_axes(name):
    def function(xp, x):
        transform = getattr(xp.fft, name)
        return transform(x), transform(x, (5, -1), (-1, 0)), transform(x, axes=(0, 0), norm="ortho")

    return Row("fft", function, SIGNALS, ulps=4)


def into(xp, x, y):
    return xp.fft.ifft(x, out=y), xp.fft.ihfft(x.real, 6, out=y), xp.fft.irfft(y, 4, out=x.imag)


ROWS = [
    *map(along_an_axis, ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]),
    *(over_axes(name + rank) for name in ["fft", "ifft", "rfft", "irfft"] for rank in "2n"),
    Row("fft", into, COMPLEX[:1], ulps=4),
    Row("fft", lambda xp: xp.fft.fft([1, 2, 3]), ulps=2),
    Row("fft", lambda xp, x: (xp.fft.fftshift(x), xp.fft.ifftshift(x, -1)), (ANY[0], *ANY[2:])),
    Row("fft", lambda xp, x: xp.fft.ifftshift(x, (2, 0)), CUBES),
    Row("fft", lambda xp: (xp.fft.fftfreq(1), xp.fft.fftfreq(6, 0.3), xp.fft.fftfreq(7, d=2))),
    Row("fft", lambda xp: (xp.fft.rfftfreq(6, 0.3), xp.fft.rfftfreq(7, d=-2))),
]
