//! The operators of arrays. Each gives a `Result`, and means what it does in Python.

use std::ops;

use crate::kind::Operand;
use crate::{Array, Result};

macro_rules! binary {
    ($($Trait:ident $method:ident $op:ident;)*) => {$(
        binary!($Trait $method $op: <T> Array, T);
        binary!($Trait $method $op: <T> &Array, T);
        // With one type of each class on the left, Rust can infer that of a literal.
        binary!(@left $Trait $method $op: Result<Array>, f64, i64);
    )*};

    (@left $Trait:ident $method:ident $op:ident: $($Left:ty),*) => {$(
        binary!($Trait $method $op: <> $Left, Array);
        binary!($Trait $method $op: <> $Left, &Array);
    )*};

    ($Trait:ident $method:ident $op:ident: <$($T:ident)?> $Left:ty, $Right:ty) => {
        impl<$($T: Operand)?> ops::$Trait<$Right> for $Left {
            type Output = Result<Array>;

            #[inline]
            fn $method(self, other: $Right) -> Result<Array> {
                crate::$op(self, other)
            }
        }
    };
}

binary! {
    Add add add;
    Sub sub subtract;
    Mul mul multiply;
    Div div divide;
    Rem rem remainder;
    BitAnd bitand bitwise_and;
    BitOr bitor bitwise_or;
    BitXor bitxor bitwise_xor;
    Shl shl bitwise_left_shift;
    Shr shr bitwise_right_shift;
}

macro_rules! unary {
    ($Trait:ident $method:ident $op:ident: $($T:ty),*) => {$(
        impl ops::$Trait for $T {
            type Output = Result<Array>;

            #[inline]
            fn $method(self) -> Result<Array> {
                crate::$op(self)
            }
        }
    )*};
}

unary!(Neg neg negative: Array, &Array);
unary!(Not not bitwise_invert: Array, &Array);
