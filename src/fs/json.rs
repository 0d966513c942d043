//! A JSON file that belongs to someone else: edits keep its encoding, layout and order.

use std::fmt;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use json_patch::jsonptr::Pointer;
use json_patch::{Patch, PatchOperation};
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use jsonc_parser::{CollectOptions, ParseOptions, ast, common::Ranged};
use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Why a file is not usable, and where.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flaw {
    pub position: Position,
    pub cause: String,
}

impl std::error::Error for Flaw {}

impl fmt::Display for Flaw {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { line, column } = self.position;
        write!(formatter, "line {line}, column {column}: {}", self.cause)
    }
}

#[derive(Debug, Clone)]
pub struct Document {
    text: String,
    value: Value,
    /// The encoding that a byte order mark declares.
    bom_encoding: Option<&'static Encoding>,
    /// Whether `text` holds all that the bytes did.
    is_lossless: bool,
}

impl Default for Document {
    fn default() -> Self {
        Self {
            text: String::new(),
            value: Value::Object(Map::new()),
            bom_encoding: None,
            is_lossless: true,
        }
    }
}

impl Document {
    /// Reads strict JSON. A blank file is an empty object, and of a repeated key the last counts.
    pub fn parse(bytes: &[u8]) -> Result<Self, Flaw> {
        let (text, _, malformed) = UTF_8.decode(bytes);
        let value = if text.trim().is_empty() {
            Value::Object(Map::new())
        } else {
            serde_json::from_str(&text).map_err(|error| syntax_flaw(&text, &error))?
        };
        let bom_encoding = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        Ok(Self {
            text: text.into_owned(),
            value,
            bom_encoding,
            is_lossless: !malformed,
        })
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the value at a JSON pointer starts, or its nearest parent that exists.
    pub fn position(&self, pointer: &str) -> Position {
        let parsed = jsonc_parser::parse_to_ast(
            &self.text,
            &CollectOptions::default(),
            &ParseOptions::default(),
        );
        let Some(root) = parsed.ok().and_then(|parsed| parsed.value) else {
            return position_at(&self.text, 0);
        };
        let mut node = &root;
        for token in Pointer::parse(pointer)
            .into_iter()
            .flat_map(Pointer::tokens)
        {
            let key = token.decoded();
            let child = match node {
                ast::Value::Object(object) => object
                    .properties
                    .iter()
                    .rfind(|property| property.name.as_str() == key)
                    .map(|property| &property.value),
                ast::Value::Array(array) => key
                    .parse()
                    .ok()
                    .and_then(|at: usize| array.elements.get(at)),
                _ => None,
            };
            let Some(child) = child else { break };
            node = child;
        }
        position_at(&self.text, node.start())
    }

    /// The file's bytes after `add`, `replace` and `remove` operations.
    pub fn patched(&self, patch: &Patch) -> Result<Vec<u8>, Flaw> {
        let flaw = |at: usize, cause: String| Flaw {
            position: position_at(&self.text, at),
            cause,
        };
        if !self.is_lossless {
            let at = self.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return Err(flaw(
                at,
                "bytes that are not valid text, which an edit would lose".into(),
            ));
        }
        let text = if self.text.trim().is_empty() {
            "{}\n"
        } else {
            &self.text
        };
        let root = CstRootNode::parse(text, &ParseOptions::default())
            .map_err(|error| flaw(0, error.to_string()))?;
        for operation in patch.iter() {
            apply(&root, operation)
                .ok_or_else(|| flaw(0, format!("no place for {}", operation.path())))?;
        }
        Ok(self.encode(&root.to_string()))
    }

    /// Encodes `text` in this file's encoding.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        match self.bom_encoding {
            None => text.into(),
            Some(encoding) if encoding == UTF_16LE => {
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Some(encoding) if encoding == UTF_16BE => {
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            Some(_) => marked.into(),
        }
    }
}

/// Whether the bytes are JSON, even if they hold what [`Document`] cannot: half a surrogate pair,
/// a number out of range, or more than 128 levels.
pub fn is_well_formed(bytes: &[u8]) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(&super::decode(bytes)).is_ok()
}

fn position_at(text: &str, offset: usize) -> Position {
    let before = text.get(..offset).unwrap_or(text);
    let last_line = before.rsplit('\n').next().unwrap_or(before);
    Position {
        line: before.matches('\n').count() + 1,
        column: last_line.chars().count() + 1,
    }
}

fn syntax_flaw(text: &str, error: &serde_json::Error) -> Flaw {
    let line = text
        .lines()
        .nth(error.line().saturating_sub(1))
        .unwrap_or_default();
    let (before, rest) = line.split_at(line.floor_char_boundary(error.column().saturating_sub(1)));
    let message = error.to_string();
    let cause = if rest.starts_with("//") || rest.starts_with("/*") {
        "a comment"
    } else {
        message.split(" at line ").next().unwrap_or(&message)
    };
    Flaw {
        position: Position {
            line: error.line(),
            column: before.chars().count() + 1,
        },
        cause: cause.into(),
    }
}

fn properties_named(object: &CstObject, key: &str) -> Vec<CstObjectProp> {
    object
        .properties()
        .into_iter()
        .filter(|property| property.decoded_name().as_deref() == Some(key))
        .collect()
}

/// Returns `None` if the document has no place for the operation's path.
fn apply(root: &CstRootNode, operation: &PatchOperation) -> Option<()> {
    let value = match operation {
        PatchOperation::Add(add) => Some(input(&add.value)),
        PatchOperation::Replace(replace) => Some(input(&replace.value)),
        PatchOperation::Remove(_) => None,
        _ => return None,
    };
    let (parents, last) = operation.path().split_back()?;
    let parent = parents
        .tokens()
        .try_fold(root.value()?, |node, token| child(&node, &token.decoded()))?;
    let key = last.decoded();
    if let Some(object) = parent.as_object() {
        let mut existing = properties_named(&object, &key);
        match (value, existing.last()) {
            (Some(value), Some(effective)) => effective.set_value(value),
            (Some(value), None) => drop(object.append(&key, value)),
            // An earlier repeat of the key would take effect if it stayed.
            (None, _) => existing.drain(..).for_each(CstObjectProp::remove),
        }
        return Some(());
    }
    let array = parent.as_array()?;
    if key != "-" && !matches!(operation, PatchOperation::Add(_)) {
        child(&parent, &key)?.remove();
    }
    if let Some(value) = value {
        let length = array.elements().len();
        if length == 0 {
            array.ensure_multiline();
        }
        array.insert(key.parse().unwrap_or(length), value);
    }
    Some(())
}

fn child(node: &CstNode, key: &str) -> Option<CstNode> {
    match node.as_object() {
        Some(object) => properties_named(&object, key).last()?.value(),
        None => node
            .as_array()?
            .elements()
            .get(key.parse::<usize>().ok()?)
            .cloned(),
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => CstInputValue::Object(
            map.iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
    }
}
