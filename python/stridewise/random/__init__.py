"""NumPy's random module, on a counter-based stream that is the same on every device."""

from stridewise.random._generator import Generator, default_rng
from stridewise.random._legacy import RandomState
from stridewise.random._stream import DefaultStream as _DefaultStream

__all__ = [
    "Generator",
    "RandomState",
    "beta",
    "binomial",
    "chisquare",
    "choice",
    "default_rng",
    "dirichlet",
    "exponential",
    "f",
    "gamma",
    "geometric",
    "get_state",
    "gumbel",
    "laplace",
    "logistic",
    "lognormal",
    "multinomial",
    "negative_binomial",
    "normal",
    "pareto",
    "permutation",
    "poisson",
    "power",
    "rand",
    "randint",
    "randn",
    "random",
    "random_sample",
    "ranf",
    "rayleigh",
    "sample",
    "seed",
    "set_state",
    "shuffle",
    "standard_cauchy",
    "standard_exponential",
    "standard_gamma",
    "standard_normal",
    "standard_t",
    "triangular",
    "uniform",
    "weibull",
]

# Stored pickles must name only what is public.
Generator.__module__ = RandomState.__module__ = default_rng.__module__ = __name__

_default = RandomState._of(_DefaultStream(None))

beta = _default.beta
binomial = _default.binomial
chisquare = _default.chisquare
choice = _default.choice
dirichlet = _default.dirichlet
exponential = _default.exponential
f = _default.f
gamma = _default.gamma
geometric = _default.geometric
get_state = _default.get_state
gumbel = _default.gumbel
laplace = _default.laplace
logistic = _default.logistic
lognormal = _default.lognormal
multinomial = _default.multinomial
negative_binomial = _default.negative_binomial
normal = _default.normal
pareto = _default.pareto
permutation = _default.permutation
poisson = _default.poisson
power = _default.power
rand = _default.rand
randint = _default.randint
randn = _default.randn
random = _default.random
random_sample = _default.random_sample
rayleigh = _default.rayleigh
seed = _default.seed
set_state = _default.set_state
shuffle = _default.shuffle
standard_cauchy = _default.standard_cauchy
standard_exponential = _default.standard_exponential
standard_gamma = _default.standard_gamma
standard_normal = _default.standard_normal
standard_t = _default.standard_t
triangular = _default.triangular
uniform = _default.uniform
weibull = _default.weibull
ranf = sample = random_sample
