//! The macros that turn the tables of `ops.rs` into constants, functions and builders.

macro_rules! dtypes {
    ($($name:ident = $code:ident;)*) => {
        #[allow(missing_docs)]
        impl $crate::DType {
            $(pub const $name: Self = Self($crate::sys::$code);)*
        }
    };
}

macro_rules! results {
    ($($op:ident -> $name:ident($($field:ident: $type:ty),*);)*) => {$(
        #[doc = concat!("What [`", stringify!($op), "`] gives.")]
        #[allow(missing_docs)]
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub struct $name {
            $(pub $field: $type,)*
        }

        impl $crate::call::Output for $name {
            fn read(results: &$crate::list::List) -> $crate::Result<Self> {
                let mut index = -1;
                Ok(Self {
                    $($field: $crate::list::Value::at(results, { index += 1; index })?,)*
                })
            }
        }
    )*};
}

/// A row has the op's name, its function and required parameters, and its result. Then may come
/// the function that gives a builder, the builder, and the optional parameters by position.
macro_rules! ops {
    (@function $(#[$doc:meta])* $name:literal $function:ident
        ($($parameter:ident: $kind:ident),*) -> $result:ty) => {
        $(#[$doc])*
        pub fn $function($($parameter: impl $crate::kind::$kind),*) -> $crate::Result<$result> {
            static OP: $crate::call::Op = $crate::call::Op::new(concat!($name, "\0"));
            OP.call(&[$(&$parameter),*])
        }
    };

    (@with $name:literal $with:ident ($($parameter:ident: $kind:ident),*) -> $builder:ident) => {
        #[doc = concat!("As [`", $name, "()`], with options.")]
        pub fn $with($($parameter: impl $crate::kind::$kind),*) -> builders::$builder {
            static OP: $crate::call::Op = $crate::call::Op::new(concat!($name, "\0"));
            builders::$builder(OP.begin(&[$(&$parameter),*]))
        }
    };

    (@builder $with:ident $builder:ident
        ($($position:literal $option:ident: $kind:ident $(= $default:literal)?),*) $($out:ident)?
        -> $result:ty) => {
        #[doc = concat!("What [`", stringify!($with), "`] gives.")]
        #[must_use = "the op runs only once `call` is called"]
        pub struct $builder(pub(crate) $crate::Result<$crate::call::Call>);

        impl $builder {
            $(
                #[doc = concat!("Gives the argument `", stringify!($option), "`.")]
                $(#[doc = concat!("The default is `", stringify!($default), "`.")])?
                #[inline]
                pub fn $option(mut self, value: impl $crate::kind::$kind) -> Self {
                    $crate::call::advance(&mut self.0, |call| call.set($position, &value));
                    self
                }
            )*
            $(
                /// Has the result written to this array.
                #[inline]
                pub fn $out(mut self, array: impl $crate::kind::Array) -> Self {
                    $crate::call::advance(&mut self.0, |call| call.set_destination(&array));
                    self
                }
            )?

            /// Runs the op.
            #[inline]
            pub fn call(mut self) -> $crate::Result<$result> {
                let call = self.0.as_mut().map_err(|error| error.clone())?;
                $crate::call::Output::read(call.run()?)
            }
        }
    };

    ($($(#[$doc:meta])* $name:literal $function:ident $required:tt -> $result:ty
        $(, $with:ident -> $builder:ident $options:tt $(+ $out:ident)?)?;)*) => {
        $(
            ops!(@function $(#[$doc])* $name $function $required -> $result);
            $(ops!(@with $name $with $required -> $builder);)?
        )*

        /// The builders that take the optional arguments of ops.
        pub mod builders {
            use super::*;

            $($(ops!(@builder $with $builder $options $($out)? -> $result);)?)*
        }
    };
}

pub(crate) use {dtypes, ops, results};
