EXEMPT = {"linalg": "test_linalg.py checks it, mostly by residuals"}
ROWS = []
