"""Random numbers."""

ROWS = []
EXEMPT = {"random": "its stream is not NumPy's; test_generators.py tests the distributions"}
