//! The small enumerations that instructions take as arguments.

macro_rules! operands {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $value:literal $text:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum $name {
            $($variant = $value,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            #[inline]
            pub const fn from_arg(arg: u32) -> Option<Self> {
                match arg {
                    $($value => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// How `dis` spells it.
            pub const fn text(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    )*};
}

operands! {
    /// The argument of `BINARY_OP`.
    BinaryOperator {
        Add = 0 "+",
        And = 1 "&",
        FloorDivide = 2 "//",
        Lshift = 3 "<<",
        MatrixMultiply = 4 "@",
        Multiply = 5 "*",
        Remainder = 6 "%",
        Or = 7 "|",
        Power = 8 "**",
        Rshift = 9 ">>",
        Subtract = 10 "-",
        TrueDivide = 11 "/",
        Xor = 12 "^",
        InplaceAdd = 13 "+=",
        InplaceAnd = 14 "&=",
        InplaceFloorDivide = 15 "//=",
        InplaceLshift = 16 "<<=",
        InplaceMatrixMultiply = 17 "@=",
        InplaceMultiply = 18 "*=",
        InplaceRemainder = 19 "%=",
        InplaceOr = 20 "|=",
        InplacePower = 21 "**=",
        InplaceRshift = 22 ">>=",
        InplaceSubtract = 23 "-=",
        InplaceTrueDivide = 24 "/=",
        InplaceXor = 25 "^=",
        Subscript = 26 "[]",
    }

    /// The top bits of the argument of `COMPARE_OP`, numbered like `Py_LT` and its kin.
    Comparison {
        Less = 0 "<",
        LessEqual = 1 "<=",
        Equal = 2 "==",
        NotEqual = 3 "!=",
        Greater = 4 ">",
        GreaterEqual = 5 ">=",
    }

    /// The argument of `CALL_INTRINSIC_1`.
    Intrinsic1 {
        Print = 1 "INTRINSIC_PRINT",
        ImportStar = 2 "INTRINSIC_IMPORT_STAR",
        StopIterationError = 3 "INTRINSIC_STOPITERATION_ERROR",
        AsyncGenWrap = 4 "INTRINSIC_ASYNC_GEN_WRAP",
        UnaryPositive = 5 "INTRINSIC_UNARY_POSITIVE",
        ListToTuple = 6 "INTRINSIC_LIST_TO_TUPLE",
        TypeVar = 7 "INTRINSIC_TYPEVAR",
        ParamSpec = 8 "INTRINSIC_PARAMSPEC",
        TypeVarTuple = 9 "INTRINSIC_TYPEVARTUPLE",
        SubscriptGeneric = 10 "INTRINSIC_SUBSCRIPT_GENERIC",
        TypeAlias = 11 "INTRINSIC_TYPEALIAS",
    }

    /// The argument of `CALL_INTRINSIC_2`.
    Intrinsic2 {
        PrepareReraiseStar = 1 "INTRINSIC_PREP_RERAISE_STAR",
        TypeVarWithBound = 2 "INTRINSIC_TYPEVAR_WITH_BOUND",
        TypeVarWithConstraints = 3 "INTRINSIC_TYPEVAR_WITH_CONSTRAINTS",
        SetFunctionTypeParams = 4 "INTRINSIC_SET_FUNCTION_TYPE_PARAMS",
        SetTypeParamDefault = 5 "INTRINSIC_SET_TYPEPARAM_DEFAULT",
    }

    /// The argument of `SET_FUNCTION_ATTRIBUTE`: exactly one of these masks.
    FunctionAttribute {
        Defaults = 1 "defaults",
        KeywordDefaults = 2 "kwdefaults",
        Annotations = 4 "annotations",
        Closure = 8 "closure",
        Annotate = 16 "annotate",
    }

    /// The argument of `LOAD_COMMON_CONSTANT`.
    CommonConstant {
        AssertionError = 0 "AssertionError",
        NotImplementedError = 1 "NotImplementedError",
        Tuple = 2 "tuple",
        All = 3 "all",
        Any = 4 "any",
    }

    /// The argument of `LOAD_SPECIAL`.
    SpecialMethod {
        Enter = 0 "__enter__",
        Exit = 1 "__exit__",
        AsyncEnter = 2 "__aenter__",
        AsyncExit = 3 "__aexit__",
    }

    /// The argument of `CONVERT_VALUE`, and that of `BUILD_INTERPOLATION` above its two low bits.
    Conversion {
        Str = 1 "str",
        Repr = 2 "repr",
        Ascii = 3 "ascii",
    }

    /// The two low bits of the argument of `RESUME`.
    ResumePoint {
        Start = 0 "start",
        AfterYield = 1 "yield",
        AfterYieldFrom = 2 "yield from",
        AfterAwait = 3 "await",
    }
}

impl BinaryOperator {
    const INPLACE_DISTANCE: usize = Self::InplaceAdd as usize;

    #[inline]
    pub const fn is_inplace(self) -> bool {
        self as usize >= Self::INPLACE_DISTANCE && !matches!(self, Self::Subscript)
    }

    /// `+=` for `+`. Operators without such a form stay as they are.
    pub const fn inplace(self) -> Self {
        if (self as usize) < Self::INPLACE_DISTANCE { Self::ALL[self as usize + Self::INPLACE_DISTANCE] } else { self }
    }

    /// `+` for `+=`.
    #[inline]
    pub const fn plain(self) -> Self {
        if self.is_inplace() { Self::ALL[self as usize - Self::INPLACE_DISTANCE] } else { self }
    }
}

impl Comparison {
    /// The low four bits of the argument are the outcomes for which the comparison holds.
    pub const UNORDERED: u32 = 1;
    pub const LESS: u32 = 2;
    pub const GREATER: u32 = 4;
    pub const EQUAL: u32 = 8;
    /// Set when the result is converted to `bool`.
    pub const TO_BOOL: u32 = 16;

    /// The comparison in a whole argument of `COMPARE_OP`.
    pub const fn decode(arg: u32) -> Option<Self> {
        Self::from_arg(arg >> 5)
    }

    /// The whole argument of `COMPARE_OP`.
    pub const fn encode(self) -> u32 {
        let outcomes = match self {
            Self::Less => Self::LESS,
            Self::LessEqual => Self::LESS | Self::EQUAL,
            Self::Equal => Self::EQUAL,
            Self::NotEqual => Self::LESS | Self::GREATER | Self::UNORDERED,
            Self::Greater => Self::GREATER,
            Self::GreaterEqual => Self::GREATER | Self::EQUAL,
        };
        (self as u32) << 5 | outcomes
    }
}

impl ResumePoint {
    /// Set when no handler but the generator's implicit one covers the preceding yield.
    pub const OUTERMOST: u32 = 4;
}
