//! What the declarations have said so far.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::event::ExternalId;

/// About what a table spends on an entry, beside its text.
const ENTRY_SIZE: usize = 160;

#[derive(Default)]
pub struct Entity {
    pub name: String,
    pub is_parameter: bool,
    /// The replacement text, unless the entity is external.
    pub value: Option<String>,
    pub id: ExternalId,
    pub notation: Option<String>,
    /// It is declared in the document itself, and not in a parameter entity.
    pub is_in_document: bool,
    /// It is being expanded.
    pub is_open: Cell<bool>,
}

impl Entity {
    pub fn text(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }
}

pub fn predefined(name: &str) -> Option<&'static str> {
    Some(match name {
        "lt" => "<",
        "gt" => ">",
        "amp" => "&",
        "quot" => "\"",
        "apos" => "'",
        _ => return None,
    })
}

/// The declared attributes of one element.
#[derive(Clone, Default)]
pub struct AttributeList {
    /// For each, whether its value is a list of tokens rather than `CDATA`.
    pub is_tokenized: HashMap<String, bool>,
    pub defaults: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Dtd {
    /// The general entities, then the parameter entities.
    entities: [HashMap<String, Rc<Entity>>; 2],
    attributes: HashMap<String, Rc<AttributeList>>,
    pub is_standalone: bool,
    /// There is an external subset or a parameter entity, so a declaration that is missing may just not have been read.
    pub may_be_incomplete: bool,
    /// Something was not read that could override later declarations, so those are ignored.
    pub is_cut_short: bool,
    /// The handler has parsed the external parameter entity that it was last asked for.
    pub was_entity_read: bool,
    /// The entity value that an external parameter entity is being included in.
    pub value_in_progress: Option<String>,
    pub memory: usize,
}

impl Dtd {
    pub fn entity(&self, name: &str, is_parameter: bool) -> Option<Rc<Entity>> {
        self.entities[usize::from(is_parameter)].get(name).cloned()
    }

    /// Gives the entity back if it takes effect. Only the first declaration of a name does.
    pub fn add_entity(&mut self, entity: Entity) -> Option<Rc<Entity>> {
        let table = &mut self.entities[usize::from(entity.is_parameter)];
        if self.is_cut_short
            || table.contains_key(&entity.name)
            || !entity.is_parameter && predefined(&entity.name).is_some()
        {
            return None;
        }
        let texts = [&entity.value, &entity.notation, &entity.id.base, &entity.id.system, &entity.id.public];
        self.memory += ENTRY_SIZE + 2 * entity.name.len() + texts.into_iter().flatten().map(String::len).sum::<usize>();
        Some(table.entry(entity.name.clone()).or_insert(Rc::new(entity)).clone())
    }

    pub fn attributes_of(&self, element: &str) -> Option<Rc<AttributeList>> {
        self.attributes.get(element).cloned()
    }

    /// Only the first declaration of an attribute takes effect.
    pub fn add_attribute(&mut self, element: &str, name: &str, is_tokenized: bool, default: Option<&str>) {
        let list = Rc::make_mut(self.attributes.entry(element.into()).or_default());
        if !list.is_tokenized.contains_key(name) {
            list.is_tokenized.insert(name.into(), is_tokenized);
            list.defaults.extend(default.map(|default| (name.into(), default.into())));
            self.memory += ENTRY_SIZE + 2 * name.len() + default.map_or(0, str::len);
            if list.is_tokenized.len() == 1 {
                self.memory += ENTRY_SIZE + element.len();
            }
        }
    }

    /// Notes that a parameter entity was not read.
    pub fn cut_short(&mut self) {
        self.is_cut_short = !self.is_standalone;
    }
}
