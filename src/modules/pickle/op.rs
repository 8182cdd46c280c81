//! The opcodes of the pickle format, under the names that `pickletools` gives them.

macro_rules! opcodes {
    ($($name:ident = $byte:literal),* $(,)?) => { $(pub const $name: u8 = $byte;)* };
}

// Protocols 0 and 1.
opcodes! {
    MARK = b'(', STOP = b'.', POP = b'0', POP_MARK = b'1', DUP = b'2', NONE = b'N',
    INT = b'I', BININT = b'J', BININT1 = b'K', BININT2 = b'M', LONG = b'L', FLOAT = b'F', BINFLOAT = b'G',
    STRING = b'S', BINSTRING = b'T', SHORT_BINSTRING = b'U', UNICODE = b'V', BINUNICODE = b'X',
    TUPLE = b't', EMPTY_TUPLE = b')', LIST = b'l', EMPTY_LIST = b']', APPEND = b'a', APPENDS = b'e',
    DICT = b'd', EMPTY_DICT = b'}', SETITEM = b's', SETITEMS = b'u',
    GET = b'g', BINGET = b'h', LONG_BINGET = b'j', PUT = b'p', BINPUT = b'q', LONG_BINPUT = b'r',
    GLOBAL = b'c', REDUCE = b'R', BUILD = b'b', INST = b'i', OBJ = b'o', PERSID = b'P', BINPERSID = b'Q',
}

// Protocols 2 and 3.
opcodes! {
    PROTO = 0x80, NEWOBJ = 0x81, EXT1 = 0x82, EXT2 = 0x83, EXT4 = 0x84, TUPLE1 = 0x85, TUPLE2 = 0x86, TUPLE3 = 0x87,
    NEWTRUE = 0x88, NEWFALSE = 0x89, LONG1 = 0x8A, LONG4 = 0x8B, BINBYTES = b'B', SHORT_BINBYTES = b'C',
}

// Protocols 4 and 5.
opcodes! {
    SHORT_BINUNICODE = 0x8C, BINUNICODE8 = 0x8D, BINBYTES8 = 0x8E, EMPTY_SET = 0x8F, ADDITEMS = 0x90, FROZENSET = 0x91,
    NEWOBJ_EX = 0x92, STACK_GLOBAL = 0x93, MEMOIZE = 0x94, FRAME = 0x95, BYTEARRAY8 = 0x96, NEXT_BUFFER = 0x97,
    READONLY_BUFFER = 0x98,
}
