from differential import Row

COUNTS = (-1, 0, 1, 2, 5, 8)

ROWS = [
    Row("bartlett", lambda xp: [xp.bartlett(n) for n in COUNTS], ulps=2),
    Row("blackman", lambda xp: [xp.blackman(n) for n in COUNTS], ulps=2),
    Row("hamming", lambda xp: [xp.hamming(n) for n in COUNTS], ulps=2),
    Row("hanning", lambda xp: [xp.hanning(n) for n in COUNTS], ulps=2),
    Row("kaiser", lambda xp: [xp.kaiser(n, 5) for n in COUNTS], ulps=8),
]
