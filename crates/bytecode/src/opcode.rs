//! The one table that describes each opcode, and what derives from it.

/// What an instruction's argument means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Unused,
    /// A count, a stack depth, or one of the enumerations in this crate.
    Number,
    /// An index into the constants.
    Constant,
    /// An index into the names.
    Name,
    /// An index into the names, above this many flag bits.
    ShiftedName(u8),
    /// An index into the frame's variables.
    Local,
    /// Two indices into the frame's variables, four bits each, the first one high.
    LocalPair,
    /// The index of a variable that holds a cell.
    Cell,
    /// A distance in code units, onwards from the end of the instruction's cache.
    Forward,
    /// A distance in code units, backwards from the end of the instruction's cache.
    Backward,
    /// The target of a jump that has no direction yet.
    Label,
    /// The target for exceptions in the instructions that follow.
    Handler,
}

macro_rules! opcodes {
    (
        |$arg:ident|
        real { $($real:ident $constant:ident = $number:literal, $cache:literal, $operand:expr, $pops:expr => $pushes:expr;)* }
        pseudo { $($pseudo:tt)* }
    ) => {
        /// The opcodes that appear in code, as bytes that can be matched on.
        pub mod op {
            $(pub const $constant: u8 = $number;)*
        }
        opcodes!(@all |$arg| $($real $constant = $number, $cache, $operand, $pops => $pushes;)* $($pseudo)*);
    };
    (
        @all |$arg:ident|
        $($variant:ident $constant:ident = $number:literal, $cache:literal, $operand:expr, $pops:expr => $pushes:expr;)*
    ) => {
        /// An unspecialized opcode. Those above 255 exist only inside the compiler.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Opcode {
            $($variant = $number,)*
        }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Self::$variant,)*];

            pub const fn from_number(number: u16) -> Option<Self> {
                match number {
                    $($number => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// The name that `dis` shows.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($constant),)*
                }
            }

            /// How many code units of inline cache follow the instruction.
            pub const fn cache_size(self) -> usize {
                match self {
                    $(Self::$variant => $cache,)*
                }
            }

            pub const fn operand(self) -> Operand {
                use Operand::*;
                match self {
                    $(Self::$variant => $operand,)*
                }
            }

            /// How many stack slots the instruction reaches down to, those that it puts back included.
            pub const fn pops(self, arg: u32) -> i64 {
                let $arg = arg as i64;
                match self {
                    $(Self::$variant => $pops,)*
                }
            }

            /// How many slots it leaves in their place.
            pub const fn pushes(self, arg: u32) -> i64 {
                let $arg = arg as i64;
                match self {
                    $(Self::$variant => $pushes,)*
                }
            }
        }
    };
}

// Variant, name = number, cache units, operand, pops => pushes.
opcodes! {
    |arg|
    real {
        Cache                         CACHE                             =   0, 0, Unused, 0 => 0;
        BinarySlice                   BINARY_SLICE                      =   1, 0, Unused, 3 => 1;
        BuildTemplate                 BUILD_TEMPLATE                    =   2, 0, Unused, 2 => 1;
        CallFunctionEx                CALL_FUNCTION_EX                  =   4, 0, Unused, 4 => 1;
        CheckEgMatch                  CHECK_EG_MATCH                    =   5, 0, Unused, 2 => 2;
        CheckExcMatch                 CHECK_EXC_MATCH                   =   6, 0, Unused, 2 => 2;
        CleanupThrow                  CLEANUP_THROW                     =   7, 0, Unused, 3 => 2;
        DeleteSubscr                  DELETE_SUBSCR                     =   8, 0, Unused, 2 => 0;
        EndFor                        END_FOR                           =   9, 0, Unused, 1 => 0;
        EndSend                       END_SEND                          =  10, 0, Unused, 2 => 1;
        ExitInitCheck                 EXIT_INIT_CHECK                   =  11, 0, Unused, 1 => 0;
        FormatSimple                  FORMAT_SIMPLE                     =  12, 0, Unused, 1 => 1;
        FormatWithSpec                FORMAT_WITH_SPEC                  =  13, 0, Unused, 2 => 1;
        GetAiter                      GET_AITER                         =  14, 0, Unused, 1 => 1;
        GetAnext                      GET_ANEXT                         =  15, 0, Unused, 1 => 2;
        GetIter                       GET_ITER                          =  16, 0, Unused, 1 => 1;
        Reserved                      RESERVED                          =  17, 0, Unused, 0 => 0;
        GetLen                        GET_LEN                           =  18, 0, Unused, 1 => 2;
        GetYieldFromIter              GET_YIELD_FROM_ITER               =  19, 0, Unused, 1 => 1;
        InterpreterExit               INTERPRETER_EXIT                  =  20, 0, Unused, 1 => 0;
        LoadBuildClass                LOAD_BUILD_CLASS                  =  21, 0, Unused, 0 => 1;
        LoadLocals                    LOAD_LOCALS                       =  22, 0, Unused, 0 => 1;
        MakeFunction                  MAKE_FUNCTION                     =  23, 0, Unused, 1 => 1;
        MatchKeys                     MATCH_KEYS                        =  24, 0, Unused, 2 => 3;
        MatchMapping                  MATCH_MAPPING                     =  25, 0, Unused, 1 => 2;
        MatchSequence                 MATCH_SEQUENCE                    =  26, 0, Unused, 1 => 2;
        Nop                           NOP                               =  27, 0, Unused, 0 => 0;
        NotTaken                      NOT_TAKEN                         =  28, 0, Unused, 0 => 0;
        PopExcept                     POP_EXCEPT                        =  29, 0, Unused, 1 => 0;
        PopIter                       POP_ITER                          =  30, 0, Unused, 1 => 0;
        PopTop                        POP_TOP                           =  31, 0, Unused, 1 => 0;
        PushExcInfo                   PUSH_EXC_INFO                     =  32, 0, Unused, 1 => 2;
        PushNull                      PUSH_NULL                         =  33, 0, Unused, 0 => 1;
        ReturnGenerator               RETURN_GENERATOR                  =  34, 0, Unused, 0 => 1;
        ReturnValue                   RETURN_VALUE                      =  35, 0, Unused, 1 => 1;
        SetupAnnotations              SETUP_ANNOTATIONS                 =  36, 0, Unused, 0 => 0;
        StoreSlice                    STORE_SLICE                       =  37, 0, Unused, 4 => 0;
        StoreSubscr                   STORE_SUBSCR                      =  38, 1, Unused, 3 => 0;
        ToBool                        TO_BOOL                           =  39, 3, Unused, 1 => 1;
        UnaryInvert                   UNARY_INVERT                      =  40, 0, Unused, 1 => 1;
        UnaryNegative                 UNARY_NEGATIVE                    =  41, 0, Unused, 1 => 1;
        UnaryNot                      UNARY_NOT                         =  42, 0, Unused, 1 => 1;
        WithExceptStart               WITH_EXCEPT_START                 =  43, 0, Unused, 5 => 6;
        BinaryOp                      BINARY_OP                         =  44, 5, Number, 2 => 1;
        BuildInterpolation            BUILD_INTERPOLATION               =  45, 0, Number, 2 + (arg & 1) => 1;
        BuildList                     BUILD_LIST                        =  46, 0, Number, arg => 1;
        BuildMap                      BUILD_MAP                         =  47, 0, Number, arg * 2 => 1;
        BuildSet                      BUILD_SET                         =  48, 0, Number, arg => 1;
        BuildSlice                    BUILD_SLICE                       =  49, 0, Number, arg => 1;
        BuildString                   BUILD_STRING                      =  50, 0, Number, arg => 1;
        BuildTuple                    BUILD_TUPLE                       =  51, 0, Number, arg => 1;
        Call                          CALL                              =  52, 3, Number, 2 + arg => 1;
        CallIntrinsic1                CALL_INTRINSIC_1                  =  53, 0, Number, 1 => 1;
        CallIntrinsic2                CALL_INTRINSIC_2                  =  54, 0, Number, 2 => 1;
        CallKw                        CALL_KW                           =  55, 3, Number, 3 + arg => 1;
        CompareOp                     COMPARE_OP                        =  56, 1, Number, 2 => 1;
        ContainsOp                    CONTAINS_OP                       =  57, 1, Number, 2 => 1;
        ConvertValue                  CONVERT_VALUE                     =  58, 0, Number, 1 => 1;
        Copy                          COPY                              =  59, 0, Number, arg => arg + 1;
        CopyFreeVars                  COPY_FREE_VARS                    =  60, 0, Number, 0 => 0;
        DeleteAttr                    DELETE_ATTR                       =  61, 0, Name, 1 => 0;
        DeleteDeref                   DELETE_DEREF                      =  62, 0, Cell, 0 => 0;
        DeleteFast                    DELETE_FAST                       =  63, 0, Local, 0 => 0;
        DeleteGlobal                  DELETE_GLOBAL                     =  64, 0, Name, 0 => 0;
        DeleteName                    DELETE_NAME                       =  65, 0, Name, 0 => 0;
        DictMerge                     DICT_MERGE                        =  66, 0, Number, arg + 4 => arg + 3;
        DictUpdate                    DICT_UPDATE                       =  67, 0, Number, arg + 1 => arg;
        EndAsyncFor                   END_ASYNC_FOR                     =  68, 0, Backward, 2 => 0;
        ExtendedArg                   EXTENDED_ARG                      =  69, 0, Number, 0 => 0;
        ForIter                       FOR_ITER                          =  70, 1, Forward, 1 => 2;
        GetAwaitable                  GET_AWAITABLE                     =  71, 0, Number, 1 => 1;
        ImportFrom                    IMPORT_FROM                       =  72, 0, Name, 1 => 2;
        ImportName                    IMPORT_NAME                       =  73, 0, Name, 2 => 1;
        IsOp                          IS_OP                             =  74, 0, Number, 2 => 1;
        JumpBackward                  JUMP_BACKWARD                     =  75, 1, Backward, 0 => 0;
        JumpBackwardNoInterrupt       JUMP_BACKWARD_NO_INTERRUPT        =  76, 0, Backward, 0 => 0;
        JumpForward                   JUMP_FORWARD                      =  77, 0, Forward, 0 => 0;
        ListAppend                    LIST_APPEND                       =  78, 0, Number, arg + 1 => arg;
        ListExtend                    LIST_EXTEND                       =  79, 0, Number, arg + 1 => arg;
        LoadAttr                      LOAD_ATTR                         =  80, 9, ShiftedName(1), 1 => 1 + (arg & 1);
        LoadCommonConstant            LOAD_COMMON_CONSTANT              =  81, 0, Number, 0 => 1;
        LoadConst                     LOAD_CONST                        =  82, 0, Constant, 0 => 1;
        LoadDeref                     LOAD_DEREF                        =  83, 0, Cell, 0 => 1;
        LoadFast                      LOAD_FAST                         =  84, 0, Local, 0 => 1;
        LoadFastAndClear              LOAD_FAST_AND_CLEAR               =  85, 0, Local, 0 => 1;
        LoadFastBorrow                LOAD_FAST_BORROW                  =  86, 0, Local, 0 => 1;
        LoadFastBorrowLoadFastBorrow  LOAD_FAST_BORROW_LOAD_FAST_BORROW =  87, 0, LocalPair, 0 => 2;
        LoadFastCheck                 LOAD_FAST_CHECK                   =  88, 0, Local, 0 => 1;
        LoadFastLoadFast              LOAD_FAST_LOAD_FAST               =  89, 0, LocalPair, 0 => 2;
        LoadFromDictOrDeref           LOAD_FROM_DICT_OR_DEREF           =  90, 0, Cell, 1 => 1;
        LoadFromDictOrGlobals         LOAD_FROM_DICT_OR_GLOBALS         =  91, 0, Name, 1 => 1;
        LoadGlobal                    LOAD_GLOBAL                       =  92, 4, ShiftedName(1), 0 => 1 + (arg & 1);
        LoadName                      LOAD_NAME                         =  93, 0, Name, 0 => 1;
        LoadSmallInt                  LOAD_SMALL_INT                    =  94, 0, Number, 0 => 1;
        LoadSpecial                   LOAD_SPECIAL                      =  95, 0, Number, 1 => 2;
        LoadSuperAttr                 LOAD_SUPER_ATTR                   =  96, 1, ShiftedName(2), 3 => 1 + (arg & 1);
        MakeCell                      MAKE_CELL                         =  97, 0, Cell, 0 => 0;
        MapAdd                        MAP_ADD                           =  98, 0, Number, arg + 2 => arg;
        MatchClass                    MATCH_CLASS                       =  99, 0, Number, 3 => 1;
        PopJumpIfFalse                POP_JUMP_IF_FALSE                 = 100, 1, Forward, 1 => 0;
        PopJumpIfNone                 POP_JUMP_IF_NONE                  = 101, 1, Forward, 1 => 0;
        PopJumpIfNotNone              POP_JUMP_IF_NOT_NONE              = 102, 1, Forward, 1 => 0;
        PopJumpIfTrue                 POP_JUMP_IF_TRUE                  = 103, 1, Forward, 1 => 0;
        RaiseVarargs                  RAISE_VARARGS                     = 104, 0, Number, arg => 0;
        Reraise                       RERAISE                           = 105, 0, Number, 1 + arg => arg;
        Send                          SEND                              = 106, 1, Forward, 2 => 2;
        SetAdd                        SET_ADD                           = 107, 0, Number, arg + 1 => arg;
        SetFunctionAttribute          SET_FUNCTION_ATTRIBUTE            = 108, 0, Number, 2 => 1;
        SetUpdate                     SET_UPDATE                        = 109, 0, Number, arg + 1 => arg;
        StoreAttr                     STORE_ATTR                        = 110, 4, Name, 2 => 0;
        StoreDeref                    STORE_DEREF                       = 111, 0, Cell, 1 => 0;
        StoreFast                     STORE_FAST                        = 112, 0, Local, 1 => 0;
        StoreFastLoadFast             STORE_FAST_LOAD_FAST              = 113, 0, LocalPair, 1 => 1;
        StoreFastStoreFast            STORE_FAST_STORE_FAST             = 114, 0, LocalPair, 2 => 0;
        StoreGlobal                   STORE_GLOBAL                      = 115, 0, Name, 1 => 0;
        StoreName                     STORE_NAME                        = 116, 0, Name, 1 => 0;
        Swap                          SWAP                              = 117, 0, Number, arg => arg;
        UnpackEx                      UNPACK_EX                         = 118, 0, Number, 1 => 1 + (arg & 0xFF) + (arg >> 8);
        UnpackSequence                UNPACK_SEQUENCE                   = 119, 1, Number, 1 => arg;
        YieldValue                    YIELD_VALUE                       = 120, 0, Number, 1 => 1;
        Resume                        RESUME                            = 128, 0, Number, 0 => 0;
    }
    pseudo {
        AnnotationsPlaceholder        ANNOTATIONS_PLACEHOLDER           = 256, 0, Unused, 0 => 0;
        Jump                          JUMP                              = 257, 0, Label, 0 => 0;
        JumpIfFalse                   JUMP_IF_FALSE                     = 258, 0, Label, 1 => 1;
        JumpIfTrue                    JUMP_IF_TRUE                      = 259, 0, Label, 1 => 1;
        JumpNoInterrupt               JUMP_NO_INTERRUPT                 = 260, 0, Label, 0 => 0;
        LoadClosure                   LOAD_CLOSURE                      = 261, 0, Local, 0 => 1;
        PopBlock                      POP_BLOCK                         = 262, 0, Unused, 0 => 0;
        SetupCleanup                  SETUP_CLEANUP                     = 263, 0, Handler, 0 => 2;
        SetupFinally                  SETUP_FINALLY                     = 264, 0, Handler, 0 => 1;
        SetupWith                     SETUP_WITH                        = 265, 0, Handler, 0 => 1;
        StoreFastMaybeNull            STORE_FAST_MAYBE_NULL             = 266, 0, Local, 1 => 0;
    }
}

impl Opcode {
    pub const fn from_byte(byte: u8) -> Option<Self> {
        Self::from_number(byte as u16)
    }

    /// The byte that stands for it in code. Pseudo-opcodes have none.
    pub const fn byte(self) -> u8 {
        assert!(!self.is_pseudo());
        self as u8
    }

    pub const fn is_pseudo(self) -> bool {
        self as u16 > 255
    }

    pub const fn is_jump(self) -> bool {
        matches!(self.operand(), Operand::Forward | Operand::Backward | Operand::Label)
    }

    pub const fn is_unconditional_jump(self) -> bool {
        use Opcode::*;
        matches!(self, Jump | JumpNoInterrupt | JumpForward | JumpBackward | JumpBackwardNoInterrupt)
    }

    /// Whether it pops a value and jumps or not according to it.
    pub const fn is_conditional_jump(self) -> bool {
        matches!(self, Self::PopJumpIfFalse | Self::PopJumpIfTrue | Self::PopJumpIfNone | Self::PopJumpIfNotNone)
    }

    /// Whether it returns or raises.
    pub const fn is_exit(self) -> bool {
        matches!(self, Self::ReturnValue | Self::RaiseVarargs | Self::Reraise)
    }

    /// Whether the next instruction can run after it.
    pub const fn falls_through(self) -> bool {
        !self.is_exit() && !self.is_unconditional_jump()
    }

    /// The change in stack depth, on the way to the instruction's target if `jumping`.
    pub const fn stack_effect(self, arg: u32, jumping: bool) -> i64 {
        if !jumping && matches!(self.operand(), Operand::Handler) { 0 } else { self.pushes(arg) - self.pops(arg) }
    }
}
