//! The table of node classes and each one's conversions, generated from the compiler's description of the tree.

use rvm_compiler::ast::*;

use super::Classes;
use super::parts::{Intake, Part, Reader, Schema, Writer};
use crate::prelude::{Object, Owned, PyResult};

/// A class that has instances.
pub(super) struct Description {
    pub name: &'static str,
    /// The abstract class between it and `AST`, if there is one.
    pub base: Option<&'static str>,
    /// Whether all the classes with this base lack fields, so that one instance of each serves every tree.
    pub is_tag: bool,
    pub is_located: bool,
    pub fields: &'static [(&'static str, Schema)],
}

impl Description {
    /// The class that declares the attributes for a position.
    pub fn family(&self) -> &'static str {
        self.base.unwrap_or(self.name)
    }

    /// Whether the end of a position has to be given.
    pub fn needs_end(&self) -> bool {
        matches!(self.family(), "pattern" | "type_param")
    }
}

macro_rules! given {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

macro_rules! define_forms {
    (
        tags { $($tag:ident $tag_class:literal { $($member:ident),* })* }
        choices { $($choice:ident $(in $located:ident)? $choice_class:literal {
            $($variant:ident $({ $($field:ident: $field_type:ty),* })?)*
        })* }
        records { $($record:ident $record_class:literal $(is $base:literal)? $([$span:ident])? {
            $($part:ident: $part_type:ty),*
        })* }
    ) => {
        #[derive(Clone, Copy)]
        pub(super) enum Form { $($($member,)*)* $($($variant,)*)* $($record,)* }

        /// In the order of [`Form`].
        pub(super) static DESCRIPTIONS: &[Description] = &[
            $($(Description {
                name: stringify!($member), base: Some($tag_class), is_tag: true, is_located: false, fields: &[],
            },)*)*
            $($(Description {
                name: stringify!($variant),
                base: Some($choice_class),
                is_tag: false,
                is_located: $choice::IS_LOCATED,
                fields: &[$($((stringify!($field), <$field_type>::SCHEMA)),*)?],
            },)*)*
            $(Description {
                name: $record_class,
                base: given!($($base)?),
                is_tag: false,
                is_located: Option::<&str>::is_some(&given!($(stringify!($span))?)),
                fields: &[$((stringify!($part), <$part_type>::SCHEMA)),*],
            },)*
        ];

        $(impl Part for $tag {
            const SCHEMA: Schema = Schema::one($tag_class);

            fn to_object(&self, classes: &Classes) -> PyResult<Owned> {
                classes.tag(match self { $(Self::$member => Form::$member),* })
            }

            fn from_object(object: &Object, classes: &Intake<'_>) -> PyResult<Self> {
                Ok(classes.alternative(object, $tag_class, &[$((Form::$member, Self::$member)),*])?.1)
            }
        })*

        $(
            impl Choice for $choice {
                const CLASS: &str = $choice_class;
                const IS_LOCATED: bool = Option::<&str>::is_some(&given!($(stringify!($located))?));
                const READERS: &[(Form, Read<Self>)] = &[
                    $((Form::$variant, |_node| Ok(Self::$variant $({ $($field: _node.field()?),* })?))),*
                ];

                fn write<'a>(&self, classes: &'a Classes) -> PyResult<Writer<'a>> {
                    match self {
                        $(Self::$variant $({ $($field),* })? => {
                            Writer::new(Form::$variant, classes)?.fields(&[$($(&|| $field.to_object(classes)),*)?])
                        })*
                    }
                }
            }

            $(impl Part for $located {
                const SCHEMA: Schema = Schema::one($choice_class);

                fn to_object(&self, classes: &Classes) -> PyResult<Owned> {
                    self.kind.write(classes)?.finish(Some(self.span))
                }

                fn from_object(object: &Object, classes: &Intake<'_>) -> PyResult<Self> {
                    let (mut node, read) = $choice::open(object, classes)?;
                    Ok(Self { span: node.span()?, kind: read(&mut node)? })
                }
            })?
        )*

        $(impl Part for $record {
            const SCHEMA: Schema = Schema::one(match given!($($base)?) { Some(base) => base, None => $record_class });

            fn to_object(&self, classes: &Classes) -> PyResult<Owned> {
                let node = Writer::new(Form::$record, classes)?.fields(&[$(&|| self.$part.to_object(classes)),*])?;
                node.finish(given!($(self.$span)?))
            }

            fn from_object(object: &Object, classes: &Intake<'_>) -> PyResult<Self> {
                $(classes.alternative(object, $base, &[(Form::$record, ())])?;)?
                let mut node = Reader::new(object, Form::$record, classes)?;
                Ok(Self { $($part: node.field()?,)* $($span: node.span()?)? })
            }
        })*
    };
}

type Read<T> = fn(&mut Reader<'_>) -> PyResult<T>;

/// Alternatives that have fields.
trait Choice: Sized + 'static {
    const CLASS: &str;
    const IS_LOCATED: bool;
    const READERS: &[(Form, Read<Self>)];

    fn write<'a>(&self, classes: &'a Classes) -> PyResult<Writer<'a>>;

    fn open<'a>(object: &'a Object, classes: &'a Intake<'a>) -> PyResult<(Reader<'a>, Read<Self>)> {
        let &(form, read) = classes.alternative(object, Self::CLASS, Self::READERS)?;
        Ok((Reader::new(object, form, classes)?, read))
    }
}

rvm_compiler::describe_ast!(define_forms);

impl Form {
    pub fn description(self) -> &'static Description {
        &DESCRIPTIONS[self as usize]
    }
}

impl Part for Mod {
    const SCHEMA: Schema = Schema::one(Self::CLASS);

    fn to_object(&self, classes: &Classes) -> PyResult<Owned> {
        self.write(classes)?.finish(None)
    }

    fn from_object(object: &Object, classes: &Intake<'_>) -> PyResult<Self> {
        let (mut node, read) = Self::open(object, classes)?;
        read(&mut node)
    }
}
