//! The dtypes and the ops. `op_macros.rs` has what they expand to.
//!
//! Written by python/scripts/update_ops.py from the op table.

use crate::op_macros::{dtypes, ops, results};
use crate::{Array, DType};

dtypes! {
    INT8 = SW_INT8;
    INT16 = SW_INT16;
    INT32 = SW_INT32;
    INT64 = SW_INT64;
    UINT8 = SW_UINT8;
    UINT16 = SW_UINT16;
    UINT32 = SW_UINT32;
    UINT64 = SW_UINT64;
    FLOAT16 = SW_FLOAT16;
    FLOAT32 = SW_FLOAT32;
    FLOAT64 = SW_FLOAT64;
    BFLOAT16 = SW_BFLOAT16;
    COMPLEX64 = SW_COMPLEX64;
    COMPLEX128 = SW_COMPLEX128;
    BOOL = SW_BOOL;
    FLOAT8_E3M4 = SW_FLOAT8_E3M4;
    FLOAT8_E4M3 = SW_FLOAT8_E4M3;
    FLOAT8_E4M3B11FNUZ = SW_FLOAT8_E4M3B11FNUZ;
    FLOAT8_E4M3FN = SW_FLOAT8_E4M3FN;
    FLOAT8_E4M3FNUZ = SW_FLOAT8_E4M3FNUZ;
    FLOAT8_E5M2 = SW_FLOAT8_E5M2;
    FLOAT8_E5M2FNUZ = SW_FLOAT8_E5M2FNUZ;
    FLOAT8_E8M0FNU = SW_FLOAT8_E8M0FNU;
}

results! {
    finfo -> FinfoResult(
        bits: i64,
        eps: f64,
        max: f64,
        min: f64,
        smallest_normal: f64,
        dtype: DType);
    histogram -> HistogramResult(counts: Array, edges: Array);
    iinfo -> IinfoResult(bits: i64, max: u64, min: i64, dtype: DType);
    linalg_eig -> LinalgEigResult(eigenvalues: Array, eigenvectors: Array);
    linalg_eigh -> LinalgEighResult(eigenvalues: Array, eigenvectors: Array);
    linalg_lu -> LinalgLuResult(order: Array, l: Array, u: Array);
    linalg_qr -> LinalgQrResult(q: Array, r: Array);
    linalg_slogdet -> LinalgSlogdetResult(sign: Array, logabsdet: Array);
    linalg_svd -> LinalgSvdResult(u: Array, s: Array, vh: Array);
    top_k -> TopKResult(values: Array, indices: Array);
    unique_all -> UniqueAllResult(
        values: Array,
        indices: Array,
        inverse_indices: Array,
        counts: Array);
    unique_counts -> UniqueCountsResult(values: Array, counts: Array);
    unique_inverse -> UniqueInverseResult(values: Array, inverse_indices: Array);
}

ops! {
    /// The absolute value of x, which is real for a complex x.
    "abs" abs(x: Operand) -> Array,
    abs_with -> AbsCall() + out;

    /// The inverse cosine of x, in radians.
    "acos" acos(x: Operand) -> Array,
    acos_with -> AcosCall() + out;

    /// The inverse hyperbolic cosine of x.
    "acosh" acosh(x: Operand) -> Array,
    acosh_with -> AcoshCall() + out;

    /// The sum x1 + x2.
    "add" add(x1: Operand, x2: Operand) -> Array,
    add_with -> AddCall() + out;

    /// A view that begins at the first element of x, and in which a step along axis i is
    /// steps\[i\]\[j\] steps along each axis j of x. It must stay within x, and is read-only if it
    /// may overlap itself.
    "affine_view" affine_view(x: Array, shape: Integers, steps: IntegerLists) -> Array,
    affine_view_with -> AffineViewCall(3 read_only: Bool = false) + out;

    /// Whether no element along the axes is zero.
    "all" all(x: Array) -> Array,
    all_with -> AllCall(1 axis: Integers, 2 keepdims: Bool = false) + out;

    /// Whether some element along the axes is not zero.
    "any" any(x: Array) -> Array,
    any_with -> AnyCall(1 axis: Integers, 2 keepdims: Bool = false) + out;

    /// The numbers from start up to but without stop, a step apart. With no stop, those from 0 up
    /// to start.
    "arange" arange(start: Number) -> Array,
    arange_with -> ArangeCall(
        1 stop: Number,
        2 step: Number = 1,
        3 dtype: DType,
        4 device: Device) + out;

    /// Where the largest element first is, counting row-major within the axes.
    "argmax" argmax(x: Array) -> Array,
    argmax_with -> ArgmaxCall(1 axis: Integers, 2 keepdims: Bool = false) + out;

    /// Where the smallest element first is, counting row-major within the axes.
    "argmin" argmin(x: Array) -> Array,
    argmin_with -> ArgminCall(1 axis: Integers, 2 keepdims: Bool = false) + out;

    /// The positions along the axis that would partition the array.
    "argpartition" argpartition(x: Array, kth: Integers) -> Array,
    argpartition_with -> ArgpartitionCall(2 axis: Integers = -1) + out;

    /// The positions along the axis that would sort the array. Those of equal elements always keep
    /// their order.
    "argsort" argsort(x: Array) -> Array,
    argsort_with -> ArgsortCall(
        1 axis: Integer = -1,
        2 descending: Bool = false,
        3 stable: Bool = true) + out;

    /// The inverse sine of x, in radians.
    "asin" asin(x: Operand) -> Array,
    asin_with -> AsinCall() + out;

    /// The inverse hyperbolic sine of x.
    "asinh" asinh(x: Operand) -> Array,
    asinh_with -> AsinhCall() + out;

    /// x converted to a dtype. Floats saturate in integer dtypes, and NaN becomes 0.
    "astype" astype(x: Array, dtype: DType) -> Array,
    astype_with -> AstypeCall(2 copy: Bool = true, 3 device: Device) + out;

    /// The inverse tangent of x, in radians.
    "atan" atan(x: Operand) -> Array,
    atan_with -> AtanCall() + out;

    /// The angle of the point (x2, x1), from -pi to pi.
    "atan2" atan2(x1: Operand, x2: Operand) -> Array,
    atan2_with -> Atan2Call() + out;

    /// The inverse hyperbolic tangent of x.
    "atanh" atanh(x: Operand) -> Array,
    atanh_with -> AtanhCall() + out;

    /// softmax(scale \* q @ k.mT + mask) @ v for arrays of shape (..., heads, length, features),
    /// without storing the scores. A mask of bools hides where it is false. If causal, query i sees
    /// keys 0 to i. The heads of k and v may each serve a group of those of q. The default scale is
    /// 1 / sqrt(features).
    "attention" attention(q: Array, k: Array, v: Array) -> Array,
    attention_with -> AttentionCall(3 mask: Array, 4 causal: Bool = false, 5 scale: Operand) + out;

    /// The mean of each window of x, (batch, channels, ...). The stride is the kernel size unless
    /// it is given.
    "avg_pool" avg_pool(x: Array, kernel_size: Integers) -> Array,
    avg_pool_with -> AvgPoolCall(
        2 stride: Integers,
        3 padding: IntegerLists = 0,
        4 ceil_mode: Bool = false,
        5 count_include_pad: Bool = true) + out;

    /// How often each integer from 0 on occurs in a vector, or the sum of its weights, for at least
    /// minlength integers. The shape depends on the values, unless a length is given: then elements
    /// that have no bin are left out.
    "bincount" bincount(x: Array) -> Array,
    bincount_with -> BincountCall(
        1 weights: Array,
        2 minlength: Integer = 0,
        3 length: Integer) + out;

    /// The bits of x1 & x2.
    "bitwise_and" bitwise_and(x1: Operand, x2: Operand) -> Array,
    bitwise_and_with -> BitwiseAndCall() + out;

    /// The bits of ~x.
    "bitwise_invert" bitwise_invert(x: Operand) -> Array,
    bitwise_invert_with -> BitwiseInvertCall() + out;

    /// x1 \<\< x2; 0 if x2 is negative or past the width.
    "bitwise_left_shift" bitwise_left_shift(x1: Operand, x2: Operand) -> Array,
    bitwise_left_shift_with -> BitwiseLeftShiftCall() + out;

    /// The bits of x1 | x2.
    "bitwise_or" bitwise_or(x1: Operand, x2: Operand) -> Array,
    bitwise_or_with -> BitwiseOrCall() + out;

    /// x1 >> x2; 0 or -1 if x2 is negative or past the width.
    "bitwise_right_shift" bitwise_right_shift(x1: Operand, x2: Operand) -> Array,
    bitwise_right_shift_with -> BitwiseRightShiftCall() + out;

    /// The bits of x1 ^ x2.
    "bitwise_xor" bitwise_xor(x1: Operand, x2: Operand) -> Array,
    bitwise_xor_with -> BitwiseXorCall() + out;

    /// Views of the arrays, repeated to fill one shape.
    "broadcast_arrays" broadcast_arrays(arrays: Arrays) -> Vec<Array>;

    /// The extents of the shape that a list of shapes broadcast to.
    "broadcast_shapes" broadcast_shapes(shapes: Any) -> Vec<i64>;

    /// A view of x repeated to fill a shape.
    "broadcast_to" broadcast_to(x: Array, shape: Integers) -> Array,
    broadcast_to_with -> BroadcastToCall() + out;

    /// Whether a dtype, or that of an array, promotes to another dtype.
    "can_cast" can_cast(from_: Any, to: DType) -> bool;

    /// The real cube root of x.
    "cbrt" cbrt(x: Operand) -> Array,
    cbrt_with -> CbrtCall() + out;

    /// The smallest whole number that is not below x.
    "ceil" ceil(x: Operand) -> Array,
    ceil_with -> CeilCall() + out;

    /// A copy of x, or an invalid-argument error with the message unless all of the condition is
    /// true. The device makes the test, so it can be fused and exported.
    "checked" checked(x: Array, condition: Array, message: String) -> Array,
    checked_with -> CheckedCall() + out;

    /// x, raised to min and then lowered to max where those are given; NaN if any is.
    "clip" clip(x: Operand) -> Array,
    clip_with -> ClipCall(1 min: Operand, 2 max: Operand) + out;

    /// The arrays joined along an axis, or flattened and joined if the axis is None (in C, an empty
    /// list).
    "concat" concat(arrays: Arrays) -> Array,
    concat_with -> ConcatCall(1 axis: Integers = 0) + out;

    /// The complex conjugate of x.
    "conj" conj(x: Operand) -> Array,
    conj_with -> ConjCall() + out;

    /// The order in which einsum takes operands of these shapes: two positions for each step, whose
    /// result goes to the end of the list. It has the fewest operations for up to 10 operands, and
    /// is greedy for more.
    "contraction_path" contraction_path(subscripts: String, shapes: Any) -> Vec<i64>;

    /// The convolution, without flipping, of x, (batch, channels, ...), with w, (filters, channels
    /// / groups, ...), along 1 to 3 spatial axes. If transposed, w is (channels, filters / groups,
    /// ...). A dtype is that of the sums and the result.
    "conv" conv(x: Array, w: Array) -> Array,
    conv_with -> ConvCall(
        2 stride: IntegerLists = 1,
        3 padding: IntegerLists = 0,
        4 dilation: IntegerLists = 1,
        5 groups: Integer = 1,
        6 transposed: Bool = false,
        7 output_padding: IntegerLists = 0,
        8 dtype: DType) + out;

    /// The convolution of two vectors: wherever they overlap if mode is 'full', at as many points
    /// as the longer has if 'same', or where they overlap wholly if 'valid'.
    "convolve" convolve(a: Array, v: Array) -> Array,
    convolve_with -> ConvolveCall(2 mode: String = "full") + out;

    /// A copy of x; with a destination, an assignment to it.
    "copy" copy(x: Operand) -> Array,
    copy_with -> CopyCall() + out;

    /// The magnitude of x1 with the sign of x2.
    "copysign" copysign(x1: Operand, x2: Operand) -> Array,
    copysign_with -> CopysignCall() + out;

    /// The cross-correlation of two vectors: the convolution of a with the reversed conjugate of v.
    "correlate" correlate(a: Array, v: Array) -> Array,
    correlate_with -> CorrelateCall(2 mode: String = "valid") + out;

    /// The cosine of x radians.
    "cos" cos(x: Operand) -> Array,
    cos_with -> CosCall() + out;

    /// The hyperbolic cosine of x.
    "cosh" cosh(x: Operand) -> Array,
    cosh_with -> CoshCall() + out;

    /// How many elements along the axes are not zero.
    "count_nonzero" count_nonzero(x: Array) -> Array,
    count_nonzero_with -> CountNonzeroCall(1 axis: Integers, 2 keepdims: Bool = false) + out;

    /// The running product along the axis, which only a vector may omit. Integers are multiplied in
    /// 64 bits.
    "cumulative_prod" cumulative_prod(x: Array) -> Array,
    cumulative_prod_with -> CumulativeProdCall(
        1 axis: Integer,
        2 dtype: DType,
        3 include_initial: Bool = false) + out;

    /// The running sum along the axis, which only a vector may omit. Integers are summed in 64
    /// bits.
    "cumulative_sum" cumulative_sum(x: Array) -> Array,
    cumulative_sum_with -> CumulativeSumCall(
        1 axis: Integer,
        2 dtype: DType,
        3 include_initial: Bool = false) + out;

    /// Each element less the one before it along an axis, n times over, after joining prepend and
    /// append to x. For bools, whether the two differ.
    "diff" diff(x: Array) -> Array,
    diff_with -> DiffCall(
        1 n: Integer = 1,
        2 axis: Integer = -1,
        3 prepend: Operand,
        4 append: Operand) + out;

    /// The bin of each element, among rising or falling edges: 0 before the first edge. A bin
    /// includes its lower edge, or with right, its upper one.
    "digitize" digitize(x: Operand, bins: Array) -> Array,
    digitize_with -> DigitizeCall(2 right: Bool = false) + out;

    /// The true quotient x1 / x2.
    "divide" divide(x1: Operand, x2: Operand) -> Array,
    divide_with -> DivideCall() + out;

    /// The sum of products that the subscripts describe, as in 'ij,jk->ik', of up to 1024 operands.
    /// A view if there is one operand and nothing to sum. The order is that of contraction_path,
    /// unless a path lists the positions for each step.
    "einsum" einsum(subscripts: String, operands: Arrays) -> Array,
    einsum_with -> EinsumCall(2 dtype: DType, 3 path: IntegerLists) + out;

    /// A new array with unspecified contents.
    "empty" empty(shape: Integers) -> Array,
    empty_with -> EmptyCall(1 dtype: DType, 2 device: Device);

    /// A new array shaped and ordered as x, with unspecified contents.
    "empty_like" empty_like(x: Array) -> Array,
    empty_like_with -> EmptyLikeCall(1 dtype: DType, 2 device: Device);

    /// Whether x1 == x2.
    "equal" equal(x1: Operand, x2: Operand) -> Array,
    equal_with -> EqualCall() + out;

    /// The error function of x.
    "erf" erf(x: Operand) -> Array,
    erf_with -> ErfCall() + out;

    /// e to the power x.
    "exp" exp(x: Operand) -> Array,
    exp_with -> ExpCall() + out;

    /// A view of x with new axes of extent 1, at these places in the result.
    "expand_dims" expand_dims(x: Array, axis: Integers) -> Array,
    expand_dims_with -> ExpandDimsCall() + out;

    /// exp(x) - 1, accurate near 0 too.
    "expm1" expm1(x: Operand) -> Array,
    expm1_with -> Expm1Call() + out;

    /// A matrix with ones on diagonal k, which is above the main one if positive, and zeros
    /// elsewhere.
    "eye" eye(n_rows: Integer) -> Array,
    eye_with -> EyeCall(1 n_cols: Integer, 2 k: Number = 0, 3 dtype: DType, 4 device: Device) + out;

    /// The discrete Fourier transform over the axes, which are first cut or padded with zeros to
    /// the lengths s. The norm names the direction that divides by the length, or is 'ortho'.
    "fftn" fftn(x: Array) -> Array,
    fftn_with -> FftnCall(1 s: Integers, 2 axes: Integers, 3 norm: String = "backward") + out;

    /// The limits of a floating-point dtype, or of an array's. Those of a complex dtype are those
    /// of its parts.
    "finfo" finfo(r#type: Any) -> FinfoResult;

    /// A view of x reversed along the axes.
    "flip" flip(x: Array) -> Array,
    flip_with -> FlipCall(1 axis: Integers) + out;

    /// The largest whole number that does not exceed x.
    "floor" floor(x: Operand) -> Array,
    floor_with -> FloorCall() + out;

    /// The quotient x1 / x2, rounded down; 0 for an integer divided by 0.
    "floor_divide" floor_divide(x1: Operand, x2: Operand) -> Array,
    floor_divide_with -> FloorDivideCall() + out;

    /// A new array with one value throughout.
    "full" full(shape: Integers, fill_value: Operand) -> Array,
    full_with -> FullCall(2 dtype: DType, 3 device: Device) + out;

    /// A new array with one value throughout, shaped and ordered as x.
    "full_like" full_like(x: Array, fill_value: Operand) -> Array,
    full_like_with -> FullLikeCall(2 dtype: DType, 3 device: Device) + out;

    /// The greatest common divisor of the integers abs(x1) and abs(x2).
    "gcd" gcd(x1: Operand, x2: Operand) -> Array,
    gcd_with -> GcdCall() + out;

    /// The derivative along an axis by central differences, and at the ends by one-sided ones of
    /// order 1 or 2. The spacing is a number or a vector of coordinates. Only a vector may omit the
    /// axis, but Python gives a tuple for several axes, as NumPy does.
    "gradient" gradient(x: Array) -> Array,
    gradient_with -> GradientCall(
        1 spacing: Operand = 1.0,
        2 axis: Integer,
        3 edge_order: Integer = 1) + out;

    /// Whether x1 > x2.
    "greater" greater(x1: Operand, x2: Operand) -> Array,
    greater_with -> GreaterCall() + out;

    /// Whether x1 >= x2.
    "greater_equal" greater_equal(x1: Operand, x2: Operand) -> Array,
    greater_equal_with -> GreaterEqualCall() + out;

    /// How many elements fall into each bin, or the sum of their weights, and the edges. bins is a
    /// vector of edges, or a number of equal bins from low to high, which default to the extremes
    /// of x. Only the last bin includes its upper edge. With density, the integral over the bins is
    /// 1.
    "histogram" histogram(x: Array) -> HistogramResult,
    histogram_with -> HistogramCall(
        1 bins: Operand = 10,
        2 low: Operand,
        3 high: Operand,
        4 density: Bool,
        5 weights: Array);

    /// The edges that histogram gives.
    "histogram_bin_edges" histogram_bin_edges(x: Array) -> Array,
    histogram_bin_edges_with -> HistogramBinEdgesCall(
        1 bins: Operand = 10,
        2 low: Operand,
        3 high: Operand) + out;

    /// sqrt(x1 \*\* 2 + x2 \*\* 2), without overflow or underflow on the way.
    "hypot" hypot(x1: Operand, x2: Operand) -> Array,
    hypot_with -> HypotCall() + out;

    /// The modified Bessel function of the first kind and of order 0.
    "i0" i0(x: Operand) -> Array,
    i0_with -> I0Call() + out;

    /// The inverse of fftn.
    "ifftn" ifftn(x: Array) -> Array,
    ifftn_with -> IfftnCall(1 s: Integers, 2 axes: Integers, 3 norm: String = "backward") + out;

    /// The limits of an integer dtype, or of an array's.
    "iinfo" iinfo(r#type: Any) -> IinfoResult;

    /// A view of the imaginary parts of x; read-only zeros if it is real.
    "imag" imag(x: Operand) -> Array,
    imag_with -> ImagCall() + out;

    /// A copy of the elements that a list of indices chooses. Each is an integer array, a boolean
    /// mask, or None, which takes a whole axis as : does and adds none. With a mask, the shape
    /// depends on its values.
    "index" index(x: Array, indices: Indices) -> Array,
    index_with -> IndexCall() + out;

    /// Adds values, in place, to the elements that take would give, and returns x. Repeated indices
    /// all count, and the sums have the same bits on every run. It is NumPy's add.at and PyTorch's
    /// index_add_.
    "index_add" index_add(x: Array, indices: Array, values: Operand) -> Array,
    index_add_with -> IndexAddCall(3 axis: Integer = 0);

    /// Writes values, in place, to the elements that index would give, and returns x. As there,
    /// None takes a whole axis. Of several values for one element, the last stays.
    "index_put" index_put(x: Array, indices: Indices, values: Operand) -> Array;

    /// At each of x, the piecewise linear function through the values fp at the ascending positions
    /// xp. Outside them it is left or right, which default to the values at the ends. With a
    /// period, it repeats, and xp may have any order.
    "interp" interp(x: Operand, xp: Array, fp: Array) -> Array,
    interp_with -> InterpCall(3 left: Operand, 4 right: Operand, 5 period: Operand) + out;

    /// The inverse of rfftn. The lengths s are the result's, and by default the last is even.
    "irfftn" irfftn(x: Array) -> Array,
    irfftn_with -> IrfftnCall(1 s: Integers, 2 axes: Integers, 3 norm: String = "backward") + out;

    /// Whether a dtype is of a kind: another dtype, a name such as 'integral' or 'real floating',
    /// or any in a list of those.
    "isdtype" isdtype(dtype: DType, kind: Any) -> bool;

    /// Whether x is neither infinite nor NaN.
    "isfinite" isfinite(x: Operand) -> Array,
    isfinite_with -> IsfiniteCall() + out;

    /// Whether each element of x1 equals some element of x2; with invert, none.
    "isin" isin(x1: Operand, x2: Operand) -> Array,
    isin_with -> IsinCall(2 invert: Bool = false) + out;

    /// Whether x, or either of its parts, is infinite.
    "isinf" isinf(x: Operand) -> Array,
    isinf_with -> IsinfCall() + out;

    /// Whether x, or either of its parts, is NaN.
    "isnan" isnan(x: Operand) -> Array,
    isnan_with -> IsnanCall() + out;

    /// x1 \* 2 \*\* x2 for an integer x2, rounded once.
    "ldexp" ldexp(x1: Operand, x2: Operand) -> Array,
    ldexp_with -> LdexpCall() + out;

    /// Whether x1 \< x2.
    "less" less(x1: Operand, x2: Operand) -> Array,
    less_with -> LessCall() + out;

    /// Whether x1 \<= x2.
    "less_equal" less_equal(x1: Operand, x2: Operand) -> Array,
    less_equal_with -> LessEqualCall() + out;

    /// The triangular factor of each positive definite matrix, of which only that triangle is read.
    "linalg_cholesky" linalg_cholesky(x: Array) -> Array,
    linalg_cholesky_with -> LinalgCholeskyCall(1 upper: Bool = false) + out;

    /// The determinant of each matrix.
    "linalg_det" linalg_det(x: Array) -> Array,
    linalg_det_with -> LinalgDetCall() + out;

    /// The complex eigenvalues and eigenvectors of each matrix. Only on a CPU driver.
    "linalg_eig" linalg_eig(x: Array) -> LinalgEigResult;

    /// The ascending eigenvalues and the eigenvectors of each Hermitian matrix, from one triangle.
    "linalg_eigh" linalg_eigh(x: Array) -> LinalgEighResult,
    linalg_eigh_with -> LinalgEighCall(1 upper: Bool = false);

    /// The eigenvalues of linalg_eig alone.
    "linalg_eigvals" linalg_eigvals(x: Array) -> Array,
    linalg_eigvals_with -> LinalgEigvalsCall() + out;

    /// The eigenvalues of linalg_eigh alone.
    "linalg_eigvalsh" linalg_eigvalsh(x: Array) -> Array,
    linalg_eigvalsh_with -> LinalgEigvalshCall(1 upper: Bool = false) + out;

    /// The inverse of each matrix.
    "linalg_inv" linalg_inv(x: Array) -> Array,
    linalg_inv_with -> LinalgInvCall() + out;

    /// LU with partial pivoting: the rows of each matrix, in that order, are L U.
    "linalg_lu" linalg_lu(x: Array) -> LinalgLuResult;

    /// The QR factorisation of each matrix. A complete Q is square.
    "linalg_qr" linalg_qr(x: Array) -> LinalgQrResult,
    linalg_qr_with -> LinalgQrCall(1 complete: Bool = false);

    /// The R of linalg_qr alone.
    "linalg_qr_r" linalg_qr_r(x: Array) -> Array,
    linalg_qr_r_with -> LinalgQrRCall() + out;

    /// How many of each matrix's singular values exceed the threshold, which is one for all or one
    /// for each matrix. A NaN among them is an error.
    "linalg_rank" linalg_rank(values: Array, threshold: Operand) -> Array,
    linalg_rank_with -> LinalgRankCall() + out;

    /// The sign of each determinant, and the logarithm of its absolute value.
    "linalg_slogdet" linalg_slogdet(x: Array) -> LinalgSlogdetResult;

    /// The x for which a x = b, where b is one vector or else matrices. Batches are broadcast.
    "linalg_solve" linalg_solve(a: Array, b: Array) -> Array,
    linalg_solve_with -> LinalgSolveCall() + out;

    /// As linalg_solve, but it reads only one triangle of a.
    "linalg_solve_triangular" linalg_solve_triangular(a: Array, b: Array) -> Array,
    linalg_solve_triangular_with -> LinalgSolveTriangularCall(
        2 lower: Bool = false,
        3 unit_diagonal: Bool = false) + out;

    /// The singular value decomposition of each matrix, with descending values.
    "linalg_svd" linalg_svd(x: Array) -> LinalgSvdResult,
    linalg_svd_with -> LinalgSvdCall(1 full_matrices: Bool = true);

    /// The singular values of linalg_svd alone.
    "linalg_svdvals" linalg_svdvals(x: Array) -> Array,
    linalg_svdvals_with -> LinalgSvdvalsCall() + out;

    /// num evenly spaced numbers from start to stop, which is the last of them if endpoint is true.
    "linspace" linspace(start: Operand, stop: Operand, num: Integer) -> Array,
    linspace_with -> LinspaceCall(3 dtype: DType, 4 device: Device, 5 endpoint: Bool = true) + out;

    /// The natural logarithm of x.
    "log" log(x: Operand) -> Array,
    log_with -> LogCall() + out;

    /// The logarithm of x to base 10.
    "log10" log10(x: Operand) -> Array,
    log10_with -> Log10Call() + out;

    /// log(1 + x), accurate near 0 too.
    "log1p" log1p(x: Operand) -> Array,
    log1p_with -> Log1PCall() + out;

    /// The logarithm of x to base 2.
    "log2" log2(x: Operand) -> Array,
    log2_with -> Log2Call() + out;

    /// log(exp(x1) + exp(x2)), without overflow or underflow on the way.
    "logaddexp" logaddexp(x1: Operand, x2: Operand) -> Array,
    logaddexp_with -> LogaddexpCall() + out;

    /// Whether both are nonzero.
    "logical_and" logical_and(x1: Operand, x2: Operand) -> Array,
    logical_and_with -> LogicalAndCall() + out;

    /// Whether x is zero.
    "logical_not" logical_not(x: Operand) -> Array,
    logical_not_with -> LogicalNotCall() + out;

    /// Whether either is nonzero.
    "logical_or" logical_or(x1: Operand, x2: Operand) -> Array,
    logical_or_with -> LogicalOrCall() + out;

    /// Whether exactly one is nonzero.
    "logical_xor" logical_xor(x1: Operand, x2: Operand) -> Array,
    logical_xor_with -> LogicalXorCall() + out;

    /// The matrix product over the last two axes; the others are broadcast. A vector is a row on
    /// the left and a column on the right. A dtype is that of the sums and the result.
    "matmul" matmul(x1: Array, x2: Array) -> Array,
    matmul_with -> MatmulCall(2 dtype: DType) + out;

    /// A view of x with its last two axes swapped.
    "matrix_transpose" matrix_transpose(x: Array) -> Array,
    matrix_transpose_with -> MatrixTransposeCall() + out;

    /// The largest element along the axes; NaN if there is one.
    "max" max(x: Array) -> Array,
    max_with -> MaxCall(1 axis: Integers, 2 keepdims: Bool = false) + out;

    /// The largest element of each window of x, (batch, channels, ...). The stride is the kernel
    /// size unless it is given.
    "max_pool" max_pool(x: Array, kernel_size: Integers) -> Array,
    max_pool_with -> MaxPoolCall(
        2 stride: Integers,
        3 padding: IntegerLists = 0,
        4 dilation: IntegerLists = 1,
        5 ceil_mode: Bool = false) + out;

    /// The larger of x1 and x2; NaN if either is.
    "maximum" maximum(x1: Operand, x2: Operand) -> Array,
    maximum_with -> MaximumCall() + out;

    /// The arithmetic mean along the axes.
    "mean" mean(x: Array) -> Array,
    mean_with -> MeanCall(1 axis: Integers, 2 keepdims: Bool = false) + out;

    /// The middle element along the axes, or the mean of the two. NaN if there is none, or if there
    /// is a NaN, unless skip_nan leaves those out.
    "median" median(x: Array) -> Array,
    median_with -> MedianCall(
        1 axis: Integers,
        2 keepdims: Bool = false,
        3 skip_nan: Bool = false) + out;

    /// Each vector repeated along the axes of the others. The indexing 'ij' keeps the axes in
    /// order, and 'xy' swaps the first two.
    "meshgrid" meshgrid(arrays: Arrays) -> Vec<Array>,
    meshgrid_with -> MeshgridCall(1 indexing: String = "xy");

    /// The smallest element along the axes; NaN if there is one.
    "min" min(x: Array) -> Array,
    min_with -> MinCall(1 axis: Integers, 2 keepdims: Bool = false) + out;

    /// The smaller of x1 and x2; NaN if either is.
    "minimum" minimum(x1: Operand, x2: Operand) -> Array,
    minimum_with -> MinimumCall() + out;

    /// A view of x with some axes in new places. The others keep their order.
    "moveaxis" moveaxis(x: Array, source: Integers, destination: Integers) -> Array,
    moveaxis_with -> MoveaxisCall() + out;

    /// The product x1 \* x2.
    "multiply" multiply(x1: Operand, x2: Operand) -> Array,
    multiply_with -> MultiplyCall() + out;

    /// Where the largest element that is not NaN first is. Fails if there is none.
    "nanargmax" nanargmax(x: Array) -> Array,
    nanargmax_with -> NanargmaxCall(1 axis: Integer, 2 keepdims: Bool = false) + out;

    /// Where the smallest element that is not NaN first is. Fails if there is none.
    "nanargmin" nanargmin(x: Array) -> Array,
    nanargmin_with -> NanargminCall(1 axis: Integer, 2 keepdims: Bool = false) + out;

    /// The running product along an axis, or else of the flattened array, with NaNs taken as 1.
    "nancumprod" nancumprod(x: Array) -> Array,
    nancumprod_with -> NancumprodCall(1 axis: Integer, 2 dtype: DType) + out;

    /// The running sum along an axis, or else of the flattened array, with NaNs taken as 0.
    "nancumsum" nancumsum(x: Array) -> Array,
    nancumsum_with -> NancumsumCall(1 axis: Integer, 2 dtype: DType) + out;

    /// The largest element that is not NaN; NaN if there is none.
    "nanmax" nanmax(x: Array) -> Array,
    nanmax_with -> NanmaxCall(1 axis: Integers, 2 keepdims: Bool = false) + out;

    /// The mean of the elements that are not NaN; NaN if there are none.
    "nanmean" nanmean(x: Array) -> Array,
    nanmean_with -> NanmeanCall(1 axis: Integers, 2 keepdims: Bool = false) + out;

    /// The smallest element that is not NaN; NaN if there is none.
    "nanmin" nanmin(x: Array) -> Array,
    nanmin_with -> NanminCall(1 axis: Integers, 2 keepdims: Bool = false) + out;

    /// As prod, with NaNs taken as 1.
    "nanprod" nanprod(x: Array) -> Array,
    nanprod_with -> NanprodCall(1 axis: Integers, 2 dtype: DType, 3 keepdims: Bool = false) + out;

    /// As std, of the elements that are not NaN.
    "nanstd" nanstd(x: Array) -> Array,
    nanstd_with -> NanstdCall(
        1 axis: Integers,
        2 correction: Number = 0.0,
        3 keepdims: Bool = false) + out;

    /// As sum, with NaNs taken as 0.
    "nansum" nansum(x: Array) -> Array,
    nansum_with -> NansumCall(1 axis: Integers, 2 dtype: DType, 3 keepdims: Bool = false) + out;

    /// As var, of the elements that are not NaN.
    "nanvar" nanvar(x: Array) -> Array,
    nanvar_with -> NanvarCall(
        1 axis: Integers,
        2 correction: Number = 0.0,
        3 keepdims: Bool = false) + out;

    /// The negation -x.
    "negative" negative(x: Operand) -> Array,
    negative_with -> NegativeCall() + out;

    /// The float next to x1 in the direction of x2.
    "nextafter" nextafter(x1: Operand, x2: Operand) -> Array,
    nextafter_with -> NextafterCall() + out;

    /// For each axis, the indices of the nonzero elements, in row-major order. Their shape depends
    /// on the values.
    "nonzero" nonzero(x: Array) -> Vec<Array>;

    /// Whether x1 != x2.
    "not_equal" not_equal(x1: Operand, x2: Operand) -> Array,
    not_equal_with -> NotEqualCall() + out;

    /// A new array of ones.
    "ones" ones(shape: Integers) -> Array,
    ones_with -> OnesCall(1 dtype: DType, 2 device: Device) + out;

    /// A new array of ones, shaped and ordered as x.
    "ones_like" ones_like(x: Array) -> Array,
    ones_like_with -> OnesLikeCall(1 dtype: DType, 2 device: Device) + out;

    /// x extended by one width, by widths before and after, or by such a pair for each axis. The
    /// mode is 'constant', 'edge', 'reflect', 'symmetric' or 'wrap', as in NumPy.
    "pad" pad(x: Array, pad_width: IntegerLists) -> Array,
    pad_with -> PadCall(2 mode: String = "constant", 3 constant_values: Operand = 0) + out;

    /// A copy that has, at each position kth along the axis, the element that sort puts there, with
    /// no greater one before it and no smaller one after it. An axis of None flattens x.
    "partition" partition(x: Array, kth: Integers) -> Array,
    partition_with -> PartitionCall(2 axis: Integers = -1) + out;

    /// A view of x with its axes in another order.
    "permute_dims" permute_dims(x: Array, axes: Integers) -> Array,
    permute_dims_with -> PermuteDimsCall() + out;

    /// A copy of x.
    "positive" positive(x: Operand) -> Array,
    positive_with -> PositiveCall() + out;

    /// x1 to the power x2.
    "pow" pow(x1: Operand, x2: Operand) -> Array,
    pow_with -> PowCall() + out;

    /// The product along the axes. Integers are multiplied in 64 bits.
    "prod" prod(x: Array) -> Array,
    prod_with -> ProdCall(1 axis: Integers, 2 dtype: DType, 3 keepdims: Bool = false) + out;

    /// Writes values, in place, to the elements that take_window would give, and returns x. The
    /// size is the values' extent along the axis, or 1 if they lack it; along the other axes they
    /// are broadcast.
    "put_window" put_window(x: Array, start: Operand, values: Operand) -> Array,
    put_window_with -> PutWindowCall(3 axis: Integer = 0, 4 wrap: Bool = false);

    /// The values that the fractions q of the elements along the axes lie below, by one of NumPy's
    /// 13 methods. The axes of q come first. NaNs act as in median. Only 'inverted_cdf' takes
    /// weights.
    "quantile" quantile(x: Array, q: Operand) -> Array,
    quantile_with -> QuantileCall(
        2 axis: Integers,
        3 method: String = "linear",
        4 weights: Array,
        5 keepdims: Bool = false,
        6 skip_nan: Bool = false) + out;

    /// x @ ((w - zeros) \* scales).T, without expanding w in memory. A row of w has weights of 8
    /// bits, or of 4 with the low half of a byte first, and a scale for each of its equal groups.
    /// The default zero is 0 for int8, and the middle of the range for uint8.
    "quantized_matmul" quantized_matmul(x: Array, w: Array, scales: Array) -> Array,
    quantized_matmul_with -> QuantizedMatmulCall(3 zeros: Array, 4 bits: Integer = 8) + out;

    /// Random counts of successes in n trials of probability p. Element i depends only on its n and
    /// p, on the seed and on offset + i.
    "random_binomial" random_binomial(
        shape: Integers,
        seed: Operand,
        n: Operand,
        p: Operand) -> Array,
    random_binomial_with -> RandomBinomialCall(
        4 offset: Operand = 0,
        5 dtype: DType,
        6 device: Device) + out;

    /// Gamma-distributed random floats of scale 1, or their logarithms. Element i depends only on
    /// its alpha, on the seed and on offset + i.
    "random_gamma" random_gamma(shape: Integers, seed: Operand, alpha: Operand) -> Array,
    random_gamma_with -> RandomGammaCall(
        3 log: Bool = false,
        4 offset: Operand = 0,
        5 dtype: DType,
        6 device: Device) + out;

    /// Random integers from low up to high, which is among them if endpoint is true. Element i
    /// depends only on the seed and on offset + i.
    "random_integers" random_integers(
        shape: Integers,
        seed: Operand,
        low: Operand,
        high: Operand) -> Array,
    random_integers_with -> RandomIntegersCall(
        4 offset: Operand = 0,
        5 dtype: DType,
        6 device: Device,
        7 endpoint: Bool = false) + out;

    /// Normally distributed random floats. Element i depends only on the seed and on offset + i.
    "random_normal" random_normal(shape: Integers, seed: Operand) -> Array,
    random_normal_with -> RandomNormalCall(
        2 mean: Operand = 0.0,
        3 std: Operand = 1.0,
        4 offset: Operand = 0,
        5 dtype: DType,
        6 device: Device) + out;

    /// Poisson-distributed random counts. Element i depends only on its rate, on the seed and on
    /// offset + i.
    "random_poisson" random_poisson(shape: Integers, seed: Operand, rate: Operand) -> Array,
    random_poisson_with -> RandomPoissonCall(
        3 offset: Operand = 0,
        4 dtype: DType,
        5 device: Device) + out;

    /// Random floats from low up to but without high. Element i depends only on the seed and on
    /// offset + i.
    "random_uniform" random_uniform(shape: Integers, seed: Operand) -> Array,
    random_uniform_with -> RandomUniformCall(
        2 low: Operand = 0.0,
        3 high: Operand = 1.0,
        4 offset: Operand = 0,
        5 dtype: DType,
        6 device: Device) + out;

    /// A view of the real parts of x.
    "real" real(x: Operand) -> Array,
    real_with -> RealCall() + out;

    /// 1 / x. For integers it is rounded towards zero, and is 0 for 0.
    "reciprocal" reciprocal(x: Operand) -> Array,
    reciprocal_with -> ReciprocalCall() + out;

    /// What floor_divide leaves, with the sign of x2; 0 for an integer divided by 0.
    "remainder" remainder(x1: Operand, x2: Operand) -> Array,
    remainder_with -> RemainderCall() + out;

    /// Repeats each element along an axis; without one, of the flattened array. If repeats is an
    /// array, the shape depends on its values.
    "repeat" repeat(x: Array, repeats: Operand) -> Array,
    repeat_with -> RepeatCall(2 axis: Integer) + out;

    /// x with another shape, in which one extent may be -1; a view where the strides allow.
    "reshape" reshape(x: Array, shape: Integers) -> Array,
    reshape_with -> ReshapeCall(2 copy: Bool) + out;

    /// The dtype that arrays, dtypes and numbers promote to.
    "result_type" result_type(arrays_and_dtypes: Any) -> DType;

    /// fftn of a real array, without the negative frequencies of the last of the axes.
    "rfftn" rfftn(x: Array) -> Array,
    rfftn_with -> RfftnCall(1 s: Integers, 2 axes: Integers, 3 norm: String = "backward") + out;

    /// x shifted along the axes, or as if it were flat; what leaves one end enters at the other.
    "roll" roll(x: Array, shift: Integers) -> Array,
    roll_with -> RollCall(2 axis: Integers) + out;

    /// The whole number nearest to x, or to each of its parts; the even one in a tie.
    "round" round(x: Operand) -> Array,
    round_with -> RoundCall() + out;

    /// Where each of x2 would go in the ascending vector x1: before its equals, or after them if
    /// side is 'right'. A sorter holds the indices that put x1 in order.
    "searchsorted" searchsorted(x1: Array, x2: Operand) -> Array,
    searchsorted_with -> SearchsortedCall(2 side: String = "left", 3 sorter: Array) + out;

    /// x / abs(x), and 0 for 0.
    "sign" sign(x: Operand) -> Array,
    sign_with -> SignCall() + out;

    /// Whether the sign bit of x is set, as it is in -0.0.
    "signbit" signbit(x: Operand) -> Array,
    signbit_with -> SignbitCall() + out;

    /// The sine of x radians.
    "sin" sin(x: Operand) -> Array,
    sin_with -> SinCall() + out;

    /// The hyperbolic sine of x.
    "sinh" sinh(x: Operand) -> Array,
    sinh_with -> SinhCall() + out;

    /// A copy that is sorted along the axis, with NaNs as the largest elements. Equal elements
    /// always keep their order.
    "sort" sort(x: Array) -> Array,
    sort_with -> SortCall(
        1 axis: Integer = -1,
        2 descending: Bool = false,
        3 stable: Bool = true) + out;

    /// The square root of x.
    "sqrt" sqrt(x: Operand) -> Array,
    sqrt_with -> SqrtCall() + out;

    /// The product x \* x.
    "square" square(x: Operand) -> Array,
    square_with -> SquareCall() + out;

    /// A view of x without the named axes of extent 1, or else without all of them.
    "squeeze" squeeze(x: Array) -> Array,
    squeeze_with -> SqueezeCall(1 axis: Integers) + out;

    /// Arrays of one shape joined along a new axis.
    "stack" stack(arrays: Arrays) -> Array,
    stack_with -> StackCall(1 axis: Integer = 0) + out;

    /// The standard deviation along the axes: the square root of var.
    "std" std(x: Array) -> Array,
    std_with -> StdCall(
        1 axis: Integers,
        2 correction: Number = 0.0,
        3 keepdims: Bool = false) + out;

    /// The difference x1 - x2.
    "subtract" subtract(x1: Operand, x2: Operand) -> Array,
    subtract_with -> SubtractCall() + out;

    /// The sum along the axes. Integers are summed in 64 bits.
    "sum" sum(x: Array) -> Array,
    sum_with -> SumCall(1 axis: Integers, 2 dtype: DType, 3 keepdims: Bool = false) + out;

    /// The elements at the indices along an axis; without one, of the flattened array.
    "take" take(x: Array, indices: Array) -> Array,
    take_with -> TakeCall(2 axis: Integer) + out;

    /// From each line of x along an axis, the elements at that line's indices.
    "take_along_axis" take_along_axis(x: Array, indices: Array) -> Array,
    take_along_axis_with -> TakeAlongAxisCall(2 axis: Integer = -1) + out;

    /// A copy of size elements along an axis from start, which is an integer or an integer array of
    /// rank 0. They must lie within the axis, unless wrap lets them go round it.
    "take_window" take_window(x: Array, start: Operand, size: Integer) -> Array,
    take_window_with -> TakeWindowCall(3 axis: Integer = 0, 4 wrap: Bool = false) + out;

    /// The tangent of x radians.
    "tan" tan(x: Operand) -> Array,
    tan_with -> TanCall() + out;

    /// The hyperbolic tangent of x.
    "tanh" tanh(x: Operand) -> Array,
    tanh_with -> TanhCall() + out;

    /// The sum of products over pairs of axes: the last `axes` of x1 with the first of x2, or those
    /// in two lists.
    "tensordot" tensordot(x1: Array, x2: Array) -> Array,
    tensordot_with -> TensordotCall(2 axes: IntegerLists = 2) + out;

    /// x repeated as a whole, so many times along each axis.
    "tile" tile(x: Array, repetitions: Integers) -> Array,
    tile_with -> TileCall() + out;

    /// The k largest elements along the axis, from the largest on, and their positions; or the
    /// smallest, if that is the mode. NaNs are the largest, and of equal elements the first comes
    /// first.
    "top_k" top_k(x: Array, k: Integer) -> TopKResult,
    top_k_with -> TopKCall(2 axis: Integers = -1, 3 mode: String = "largest");

    /// x with zeros above diagonal k of its last two axes.
    "tril" tril(x: Array) -> Array,
    tril_with -> TrilCall(1 k: Number = 0) + out;

    /// x with zeros below diagonal k of its last two axes.
    "triu" triu(x: Array) -> Array,
    triu_with -> TriuCall(1 k: Number = 0) + out;

    /// x without its fraction.
    "trunc" trunc(x: Operand) -> Array,
    trunc_with -> TruncCall() + out;

    /// As unique_inverse and unique_counts together, with where each first occurs in the flattened
    /// x.
    "unique_all" unique_all(x: Array) -> UniqueAllResult;

    /// As unique_values, with how often each occurs.
    "unique_counts" unique_counts(x: Array) -> UniqueCountsResult;

    /// As unique_values, with the indices among them that give x again.
    "unique_inverse" unique_inverse(x: Array) -> UniqueInverseResult;

    /// The distinct elements of x in ascending order, of which each NaN is one. The shape depends
    /// on the values.
    "unique_values" unique_values(x: Array) -> Array,
    unique_values_with -> UniqueValuesCall() + out;

    /// A view of x for each index along an axis.
    "unstack" unstack(x: Array) -> Vec<Array>,
    unstack_with -> UnstackCall(1 axis: Integer = 0);

    /// The variance along the axes: the sum of the squared distances from the mean, divided by the
    /// count less the correction. NaN unless that is positive.
    "var" var(x: Array) -> Array,
    var_with -> VarCall(
        1 axis: Integers,
        2 correction: Number = 0.0,
        3 keepdims: Bool = false) + out;

    /// The dot product along an axis, with x1 conjugated; the other axes are broadcast.
    "vecdot" vecdot(x1: Array, x2: Array) -> Array,
    vecdot_with -> VecdotCall(2 axis: Integer = -1) + out;

    /// x1 where the condition is nonzero, and x2 elsewhere.
    "where" r#where(condition: Operand, x1: Operand, x2: Operand) -> Array,
    where_with -> WhereCall() + out;

    /// A new array of zeros.
    "zeros" zeros(shape: Integers) -> Array,
    zeros_with -> ZerosCall(1 dtype: DType, 2 device: Device) + out;

    /// A new array of zeros, shaped and ordered as x.
    "zeros_like" zeros_like(x: Array) -> Array,
    zeros_like_with -> ZerosLikeCall(1 dtype: DType, 2 device: Device) + out;
}
