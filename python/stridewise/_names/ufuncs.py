"""The ops that NumPy has as ufuncs, and their other names."""

import math

from stridewise._names._ufunc import ufunc

__all__ = [
    "abs",
    "absolute",
    "acos",
    "acosh",
    "add",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "cbrt",
    "ceil",
    "conj",
    "conjugate",
    "copysign",
    "cos",
    "cosh",
    "divide",
    "equal",
    "erf",
    "exp",
    "expm1",
    "floor",
    "floor_divide",
    "gcd",
    "greater",
    "greater_equal",
    "hypot",
    "invert",
    "isfinite",
    "isinf",
    "isnan",
    "ldexp",
    "left_shift",
    "less",
    "less_equal",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "matmul",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "negative",
    "nextafter",
    "not_equal",
    "positive",
    "pow",
    "power",
    "reciprocal",
    "remainder",
    "right_shift",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "subtract",
    "tan",
    "tanh",
    "true_divide",
    "trunc",
    "ufunc",
    "vecdot",
]  # fmt: skip

abs = ufunc("abs", 1)
acos = ufunc("acos", 1)
acosh = ufunc("acosh", 1)
asin = ufunc("asin", 1)
asinh = ufunc("asinh", 1)
atan = ufunc("atan", 1)
atanh = ufunc("atanh", 1)
bitwise_invert = ufunc("bitwise_invert", 1)
cbrt = ufunc("cbrt", 1)
ceil = ufunc("ceil", 1)
conj = ufunc("conj", 1)
cos = ufunc("cos", 1)
cosh = ufunc("cosh", 1)
erf = ufunc("erf", 1)
exp = ufunc("exp", 1)
expm1 = ufunc("expm1", 1)
floor = ufunc("floor", 1)
log = ufunc("log", 1)
log10 = ufunc("log10", 1)
log1p = ufunc("log1p", 1)
log2 = ufunc("log2", 1)
negative = ufunc("negative", 1)
positive = ufunc("positive", 1)
reciprocal = ufunc("reciprocal", 1)
sign = ufunc("sign", 1)
sin = ufunc("sin", 1)
sinh = ufunc("sinh", 1)
sqrt = ufunc("sqrt", 1)
square = ufunc("square", 1)
tan = ufunc("tan", 1)
tanh = ufunc("tanh", 1)
trunc = ufunc("trunc", 1)

add = ufunc("add", 2, identity=0)
subtract = ufunc("subtract", 2)
multiply = ufunc("multiply", 2, identity=1)
divide = ufunc("divide", 2)
floor_divide = ufunc("floor_divide", 2)
remainder = ufunc("remainder", 2)
pow = ufunc("pow", 2)
maximum = ufunc("maximum", 2)
minimum = ufunc("minimum", 2)
atan2 = ufunc("atan2", 2)
copysign = ufunc("copysign", 2)
nextafter = ufunc("nextafter", 2)
hypot = ufunc("hypot", 2, identity=0)
logaddexp = ufunc("logaddexp", 2, identity=-math.inf)
gcd = ufunc("gcd", 2, identity=0)
ldexp = ufunc("ldexp", 2, typed=1)
bitwise_and = ufunc("bitwise_and", 2, identity=-1)
bitwise_or = ufunc("bitwise_or", 2, identity=0)
bitwise_xor = ufunc("bitwise_xor", 2, identity=0)
bitwise_left_shift = ufunc("bitwise_left_shift", 2)
bitwise_right_shift = ufunc("bitwise_right_shift", 2)

isfinite = ufunc("isfinite", 1, typed=0)
isinf = ufunc("isinf", 1, typed=0)
isnan = ufunc("isnan", 1, typed=0)
signbit = ufunc("signbit", 1, typed=0)
logical_not = ufunc("logical_not", 1, typed=0)
equal = ufunc("equal", 2, typed=0)
not_equal = ufunc("not_equal", 2, typed=0)
less = ufunc("less", 2, typed=0)
less_equal = ufunc("less_equal", 2, typed=0)
greater = ufunc("greater", 2, typed=0)
greater_equal = ufunc("greater_equal", 2, typed=0)
logical_and = ufunc("logical_and", 2, identity=True, typed=0)
logical_or = ufunc("logical_or", 2, identity=False, typed=0)
logical_xor = ufunc("logical_xor", 2, identity=False, typed=0)

matmul = ufunc("matmul", 2, signature="(n?,k),(k,m?)->(n?,m?)")
vecdot = ufunc("vecdot", 2, signature="(n),(n)->()")

absolute = abs
arccos = acos
arccosh = acosh
arcsin = asin
arcsinh = asinh
arctan = atan
arctan2 = atan2
arctanh = atanh
bitwise_not = bitwise_invert
conjugate = conj
invert = bitwise_invert
left_shift = bitwise_left_shift
mod = remainder
power = pow
right_shift = bitwise_right_shift
true_divide = divide
