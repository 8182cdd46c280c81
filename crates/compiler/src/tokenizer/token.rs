//! Tokens, and the spellings of operators and keywords.

use crate::ast::Span;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// How many brackets are open after this token.
    pub depth: u8,
    /// The token's text, as byte offsets into the source. It leaves out the second of a doubled brace, and the
    /// `# type:` of a type comment.
    pub start: u32,
    pub end: u32,
    pub span: Span,
}

/// Up to the keywords, these are in the order in which the `token` module numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
#[rustfmt::skip]
pub enum Kind {
    EndMarker, Name, Number, String, Newline, Indent, Dedent,
    LeftParen, RightParen, LeftBracket, RightBracket, Colon, Comma, Semicolon, Plus, Minus, Star, Slash, Bar, Ampersand,
    Less, Greater, Equal, Dot, Percent, LeftBrace, RightBrace, EqualEqual, NotEqual, LessEqual, GreaterEqual, Tilde,
    Caret, LeftShift, RightShift, DoubleStar, PlusEqual, MinusEqual, StarEqual, SlashEqual, PercentEqual,
    AmpersandEqual, BarEqual, CaretEqual, LeftShiftEqual, RightShiftEqual, DoubleStarEqual, DoubleSlash,
    DoubleSlashEqual, At, AtEqual, Arrow, Ellipsis, ColonEqual, Exclamation, UnknownOperator,
    TypeIgnore, TypeComment,
    FStringStart = 59, FStringMiddle, FStringEnd, TStringStart, TStringMiddle, TStringEnd,
    Comment, IgnoredNewline, Error,
    False, None, True, And, As, Assert, Async, Await, Break, Class, Continue, Def, Del, Elif, Else, Except, Finally,
    For, From, Global, If, Import, In, Is, Lambda, Nonlocal, Not, Or, Pass, Raise, Return, Try, While, With, Yield,
}

impl Kind {
    /// The `token` module's number for this kind, to which a keyword is a name.
    pub fn number(self) -> u8 {
        if self >= Kind::False { Kind::Name as u8 } else { self as u8 }
    }

    /// Whether this marks the structure of lines and blocks, and so is no part of any node's span.
    pub(crate) fn is_layout(self) -> bool {
        matches!(self, Kind::EndMarker | Kind::Newline | Kind::Indent | Kind::Dedent)
    }

    pub(super) fn of_word(word: &[u8]) -> Kind {
        match word {
            b"False" => Kind::False,
            b"None" => Kind::None,
            b"True" => Kind::True,
            b"and" => Kind::And,
            b"as" => Kind::As,
            b"assert" => Kind::Assert,
            b"async" => Kind::Async,
            b"await" => Kind::Await,
            b"break" => Kind::Break,
            b"class" => Kind::Class,
            b"continue" => Kind::Continue,
            b"def" => Kind::Def,
            b"del" => Kind::Del,
            b"elif" => Kind::Elif,
            b"else" => Kind::Else,
            b"except" => Kind::Except,
            b"finally" => Kind::Finally,
            b"for" => Kind::For,
            b"from" => Kind::From,
            b"global" => Kind::Global,
            b"if" => Kind::If,
            b"import" => Kind::Import,
            b"in" => Kind::In,
            b"is" => Kind::Is,
            b"lambda" => Kind::Lambda,
            b"nonlocal" => Kind::Nonlocal,
            b"not" => Kind::Not,
            b"or" => Kind::Or,
            b"pass" => Kind::Pass,
            b"raise" => Kind::Raise,
            b"return" => Kind::Return,
            b"try" => Kind::Try,
            b"while" => Kind::While,
            b"with" => Kind::With,
            b"yield" => Kind::Yield,
            _ => Kind::Name,
        }
    }

    /// The longest operator that `text` starts with, and its length.
    pub(super) fn of_operator(text: &[u8]) -> (Kind, usize) {
        match text {
            [b'*', b'*', b'=', ..] => (Kind::DoubleStarEqual, 3),
            [b'/', b'/', b'=', ..] => (Kind::DoubleSlashEqual, 3),
            [b'<', b'<', b'=', ..] => (Kind::LeftShiftEqual, 3),
            [b'>', b'>', b'=', ..] => (Kind::RightShiftEqual, 3),
            [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
            [b'*', b'*', ..] => (Kind::DoubleStar, 2),
            [b'/', b'/', ..] => (Kind::DoubleSlash, 2),
            [b'<', b'<', ..] => (Kind::LeftShift, 2),
            [b'>', b'>', ..] => (Kind::RightShift, 2),
            [b'-', b'>', ..] => (Kind::Arrow, 2),
            [b'!', b'=', ..] | [b'<', b'>', ..] => (Kind::NotEqual, 2),
            [b'=', b'=', ..] => (Kind::EqualEqual, 2),
            [b'<', b'=', ..] => (Kind::LessEqual, 2),
            [b'>', b'=', ..] => (Kind::GreaterEqual, 2),
            [b':', b'=', ..] => (Kind::ColonEqual, 2),
            [b'+', b'=', ..] => (Kind::PlusEqual, 2),
            [b'-', b'=', ..] => (Kind::MinusEqual, 2),
            [b'*', b'=', ..] => (Kind::StarEqual, 2),
            [b'/', b'=', ..] => (Kind::SlashEqual, 2),
            [b'%', b'=', ..] => (Kind::PercentEqual, 2),
            [b'&', b'=', ..] => (Kind::AmpersandEqual, 2),
            [b'|', b'=', ..] => (Kind::BarEqual, 2),
            [b'^', b'=', ..] => (Kind::CaretEqual, 2),
            [b'@', b'=', ..] => (Kind::AtEqual, 2),
            [b'(', ..] => (Kind::LeftParen, 1),
            [b')', ..] => (Kind::RightParen, 1),
            [b'[', ..] => (Kind::LeftBracket, 1),
            [b']', ..] => (Kind::RightBracket, 1),
            [b'{', ..] => (Kind::LeftBrace, 1),
            [b'}', ..] => (Kind::RightBrace, 1),
            [b':', ..] => (Kind::Colon, 1),
            [b',', ..] => (Kind::Comma, 1),
            [b';', ..] => (Kind::Semicolon, 1),
            [b'+', ..] => (Kind::Plus, 1),
            [b'-', ..] => (Kind::Minus, 1),
            [b'*', ..] => (Kind::Star, 1),
            [b'/', ..] => (Kind::Slash, 1),
            [b'|', ..] => (Kind::Bar, 1),
            [b'&', ..] => (Kind::Ampersand, 1),
            [b'<', ..] => (Kind::Less, 1),
            [b'>', ..] => (Kind::Greater, 1),
            [b'=', ..] => (Kind::Equal, 1),
            [b'.', ..] => (Kind::Dot, 1),
            [b'%', ..] => (Kind::Percent, 1),
            [b'~', ..] => (Kind::Tilde, 1),
            [b'^', ..] => (Kind::Caret, 1),
            [b'@', ..] => (Kind::At, 1),
            [b'!', ..] => (Kind::Exclamation, 1),
            _ => (Kind::UnknownOperator, 1),
        }
    }
}
