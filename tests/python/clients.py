"""A program that gives scikit-learn and SciPy our arrays and NumPy's, and compares the results.

test_clients.py runs it, since SciPy reads SCIPY_ARRAY_API as it is imported.
"""

import numpy as np
import sklearn
from scipy import fft, signal, stats
from scipy.spatial.transform import Rotation
from sklearn import (
    decomposition,
    discriminant_analysis,
    linear_model,
    metrics,
    mixture,
    preprocessing,
)
from sklearn.metrics import pairwise

import stridewise as sw


def scaled(scaler, x, y):
    result = scaler.fit(x).transform(y)
    return result, scaler.inverse_transform(result), scaler.scale_


def mixed(x):
    model = mixture.GaussianMixture(2, init_params="random", max_iter=3, tol=1e9, random_state=0)
    return model.fit(x).means_, model.score_samples(x)


SCOPE = {
    "fft": fft,
    "LDA": discriminant_analysis.LinearDiscriminantAnalysis,
    "PCA": decomposition.PCA,
    "Ridge": linear_model.Ridge,
    "Rotation": Rotation,
    "mixed": mixed,
    "metrics": metrics,
    "pairwise": pairwise,
    "preprocessing": preprocessing,
    "scaled": scaled,
    "signal": signal,
    "stats": stats,
}

# x and y are positive matrices, u and v vectors, and a and b labels.
CASES = """
scaled(preprocessing.MinMaxScaler(), x, y)
scaled(preprocessing.StandardScaler(), x, y)
preprocessing.normalize(x), preprocessing.normalize(x, "l1"), preprocessing.normalize(x, "max")
pairwise.euclidean_distances(x, y), pairwise.euclidean_distances(y)
pairwise.cosine_similarity(x, y), pairwise.cosine_distances(x, y), pairwise.cosine_distances(y)
pairwise.rbf_kernel(x, y)
metrics.accuracy_score(a, b), metrics.accuracy_score(a, b, sample_weight=u)
metrics.r2_score(u, v), metrics.r2_score(x, x * x, multioutput="raw_values")
metrics.mean_squared_error(u, v), metrics.mean_squared_error(x, x * x, multioutput="raw_values")
fft.fft(x, norm="ortho"), fft.irfft(fft.rfft(u, 16)), fft.fftshift(u)
signal.welch(u, nperseg=16)[1][3].item()
stats.describe(x)
stats.moment(x, 3), stats.moment(x, [2, 4], axis=1)
stats.skew(x), stats.kurtosis(x, bias=False), stats.variation(x), stats.sem(x, axis=None)
stats.zscore(x), stats.zmap(y, x), stats.gzscore(x)
stats.gmean(x), stats.hmean(x), stats.pmean(x, 2), stats.gmean(u, weights=v), stats.gstd(x)
stats.tmean(u, (0.7, 2.0)), stats.tvar(u, (0.7, 2.0)), stats.tmin(u, 0.7), stats.tmax(u, 2.0)
stats.kstat(u), stats.kstatvar(u), stats.circmean(u), stats.circvar(u)
stats.trim_mean(x, 0.1), stats.quantile(x, 0.3), stats.iqr(x), stats.median_abs_deviation(x)
stats.mode(a)
PCA(2, svd_solver="full").fit(x).transform(y), Ridge(solver="svd").fit(x, u).predict(y)
LDA().fit(x, a).predict_proba(y), mixed(x)
Rotation.from_quat(x[:, :4]).mean().as_matrix()
""".strip().splitlines()


def assert_agree(ours, theirs, device, tolerance, case):
    if isinstance(theirs, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_agree(*pair, device, tolerance, case)
        return
    if isinstance(ours, sw.Array):
        assert ours.device == device, case
    else:
        assert type(ours) is type(theirs) is float, case  # A score.
    ours = np.asarray(ours)
    assert ours.shape == np.shape(theirs), case
    np.testing.assert_allclose(ours, theirs, tolerance, tolerance, err_msg=case)


def compare(device_name, dtype):
    """Prints the dtype once all cases have agreed."""
    device, rng = sw.Device(device_name), np.random.default_rng(0)
    shapes = {"x": (37, 5), "y": (11, 5), "u": 37, "v": 37}
    hosts = {name: rng.uniform(0.5, 2.5, shape).astype(dtype) for name, shape in shapes.items()}
    hosts |= {name: rng.integers(3, size=37) for name in "ab"}
    tolerance = 200 * np.finfo(dtype).eps
    for case in CASES:
        theirs = eval(case, SCOPE, hosts)
        arrays = {name: sw.asarray(host, device=device, copy=True) for name, host in hosts.items()}
        with sklearn.config_context(array_api_dispatch=True):
            ours = eval(case, SCOPE, arrays)
        assert_agree(ours, theirs, device, tolerance, case)
    print(dtype)
