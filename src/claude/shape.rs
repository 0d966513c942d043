//! What a JSON value must look like, and the first place where one does not.

use json_patch::jsonptr::PointerBuf;
use serde_json::Value;

/// The members of an object. A name that ends in `?` may be missing; other members are free.
pub type Members = &'static [(&'static str, Shape)];

#[derive(Clone, Copy)]
pub enum Shape {
    Any,
    Null,
    Flag,
    Text,
    /// A value that passes the test, and the words for one.
    Such(fn(&Value) -> bool, &'static str),
    Word(&'static [&'static str]),
    List(&'static Shape),
    /// An object whose values all have one shape.
    Map(&'static Shape),
    Object(Members),
    /// An object whose `type` says which members it has.
    Typed(&'static [(&'static str, Members)]),
    /// The first of these that is of the value's kind.
    Either(&'static [Shape]),
}

pub struct Misfit {
    pub at: PointerBuf,
    /// The end of a sentence about the value there.
    pub complaint: String,
}

impl Misfit {
    fn new(complaint: String) -> Self {
        Self {
            at: PointerBuf::new(),
            complaint,
        }
    }

    pub fn under(mut self, key: &str) -> Self {
        self.at.push_front(key);
        self
    }
}

impl Shape {
    pub fn misfit(&self, value: &Value) -> Option<Misfit> {
        if !self.admits(value) {
            return Some(Misfit::new(format!("is not {}", self.noun())));
        }
        match self {
            Self::List(item) => {
                let mut items = value.as_array()?.iter().enumerate();
                items.find_map(|(at, value)| Some(item.misfit(value)?.under(&at.to_string())))
            }
            Self::Map(item) => value
                .as_object()?
                .iter()
                .find_map(|(key, value)| Some(item.misfit(value)?.under(key))),
            Self::Object(members) => members.iter().find_map(|(name, shape)| {
                let key = name.trim_end_matches('?');
                match value.get(key) {
                    Some(member) => Some(shape.misfit(member)?.under(key)),
                    None => (key == *name).then(|| Misfit::new(format!("has no `{key}`"))),
                }
            }),
            Self::Typed(types) => match types.iter().find(|(name, _)| value["type"] == *name) {
                Some((_, members)) => Self::Object(members).misfit(value),
                None => Some(Misfit::new("has no known `type`".into())),
            },
            Self::Either(shapes) => shapes
                .iter()
                .find(|shape| shape.admits(value))?
                .misfit(value),
            _ => None,
        }
    }

    /// Whether the value fits, leaving aside what is inside it.
    fn admits(&self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::Null => value.is_null(),
            Self::Flag => value.is_boolean(),
            Self::Text => value.is_string(),
            Self::Such(test, _) => test(value),
            Self::Word(words) => words.iter().any(|word| value == word),
            Self::List(_) => value.is_array(),
            Self::Map(_) | Self::Object(_) | Self::Typed(_) => value.is_object(),
            Self::Either(shapes) => shapes.iter().any(|shape| shape.admits(value)),
        }
    }

    fn noun(&self) -> String {
        match self {
            Self::Any => "a value".into(),
            Self::Null => "null".into(),
            Self::Flag => "true or false".into(),
            Self::Text => "a string".into(),
            Self::Such(_, noun) => (*noun).into(),
            Self::Word(words) => format!("\"{}\"", words.join("\" or \"")),
            Self::List(_) => "a list".into(),
            Self::Map(_) | Self::Object(_) | Self::Typed(_) => "an object".into(),
            Self::Either(shapes) => shapes
                .iter()
                .map(Self::noun)
                .collect::<Vec<_>>()
                .join(" or "),
        }
    }
}
