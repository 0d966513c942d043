//! Planned edits to a settings file, and the footprint by which they can be taken out again.

use std::mem::discriminant;
use std::path::{Path, PathBuf};

use json_patch::jsonptr::{Pointer, PointerBuf};
use json_patch::{AddOperation, Patch, PatchOperation, RemoveOperation};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Plan;
use crate::error::{Context, Result};
use crate::fs::Digest;
use crate::fs::json::{Document, Flaw};

/// Something that memroute wants in a settings file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wanted {
    /// The value at a JSON pointer.
    Key(PointerBuf, Value),
    /// An item of the list at a JSON pointer.
    Item(PointerBuf, Value),
}

impl Wanted {
    pub fn is_in(&self, settings: &Value) -> bool {
        match self {
            Self::Key(key, value) => settings.pointer(key.as_str()) == Some(value),
            Self::Item(list, item) => items(settings, list).contains(item),
        }
    }
}

fn is_empty(value: &Value) -> bool {
    *value == json!({}) || *value == json!([])
}

fn items<'a>(settings: &'a Value, list: &Pointer) -> &'a [Value] {
    settings
        .pointer(list.as_str())
        .and_then(Value::as_array)
        .map_or(&[], Vec::as_slice)
}

/// What memroute did to one settings file, apart from the entries that it recognises by their look.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Footprint {
    /// Entries that look like memroute's but were the user's first, and values that it replaced.
    pub users_own: Vec<Wanted>,
    /// The objects and lists that it made, outermost first.
    pub containers: Vec<PointerBuf>,
    pub created_file: bool,
    pub created_folder: bool,
    /// The text before the first edit. It is put back whole while nobody else has edited the file.
    pub original: Option<String>,
    /// The file as memroute last wrote it, to tell whether someone else has edited it since.
    pub written: Option<Digest>,
}

impl Footprint {
    /// For a file whose record is lost: whatever is left empty was memroute's.
    pub fn claiming(containers: Vec<PointerBuf>) -> Self {
        Self {
            containers,
            created_file: true,
            created_folder: true,
            ..Self::default()
        }
    }
}

/// Edits to one settings file that keep its layout. Collect them, then [`Self::render`] and
/// [`Self::write`].
pub struct SettingsEdit {
    path: PathBuf,
    bytes: Option<Vec<u8>>,
    document: Document,
    value: Value,
    operations: Vec<PatchOperation>,
    pub footprint: Footprint,
}

impl SettingsEdit {
    /// `footprint` is `None` for a file that memroute has not edited.
    pub fn new(
        path: &Path,
        bytes: Option<Vec<u8>>,
        document: Document,
        footprint: Option<Footprint>,
    ) -> Self {
        let digest = bytes.as_ref().map(Digest::of);
        let mut footprint = footprint.unwrap_or_else(|| Footprint {
            original: Some(document.text().to_owned()),
            written: bytes.as_ref().map(Digest::of),
            ..Footprint::default()
        });
        if bytes.is_none() || footprint.written != digest {
            footprint.original = None;
        }
        footprint.created_file |= bytes.is_none();
        footprint.created_folder |= path.parent().is_some_and(|folder| !folder.exists());
        Self {
            path: path.to_owned(),
            bytes,
            value: document.value().clone(),
            document,
            operations: Vec::new(),
            footprint,
        }
    }

    /// The settings after the edits so far.
    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn ensure(&mut self, wanted: &Wanted) -> Result<()> {
        if wanted.is_in(&self.value) {
            return Ok(());
        }
        match wanted {
            Wanted::Key(key, value) => self.add(key, value.clone()),
            Wanted::Item(list, item) => {
                self.make_container(list, json!([]))?;
                self.push(PatchOperation::Add(AddOperation {
                    path: list.with_trailing_token("-"),
                    value: item.clone(),
                }))
            }
        }
    }

    pub fn remove(&mut self, pointer: &Pointer) -> Result<()> {
        if self.value.pointer(pointer.as_str()).is_none() {
            return Ok(());
        }
        let path = pointer.to_buf();
        self.push(PatchOperation::Remove(RemoveOperation { path }))
    }

    pub fn remove_items(
        &mut self,
        list: &Pointer,
        unwanted: impl Fn(&Value) -> bool,
    ) -> Result<()> {
        let present = items(&self.value, list).to_vec();
        // From the end, so that a removal does not shift the items that are still to go.
        for (position, item) in present.iter().enumerate().rev() {
            if unwanted(item) {
                self.remove(&list.with_trailing_token(position))?;
            }
        }
        Ok(())
    }

    fn add(&mut self, pointer: &Pointer, value: Value) -> Result<()> {
        if let Some(parent) = pointer.parent() {
            self.make_container(parent, json!({}))?;
        }
        self.push(PatchOperation::Add(AddOperation {
            path: pointer.to_buf(),
            value,
        }))
    }

    fn make_container(&mut self, pointer: &Pointer, empty: Value) -> Result<()> {
        match self.value.pointer(pointer.as_str()) {
            Some(existing) if discriminant(existing) == discriminant(&empty) => {}
            Some(_) => {
                let kind = if empty.is_array() {
                    "a list"
                } else {
                    "an object"
                };
                let cause = format!(
                    "`{}` is not {kind}",
                    pointer.as_str().trim_start_matches('/').replace('/', ".")
                );
                return Err(Flaw {
                    position: self.document.position(pointer.as_str()),
                    cause,
                })
                .cannot("edit", &self.path);
            }
            None => {
                self.add(pointer, empty)?;
                self.footprint.containers.retain(|made| made != pointer);
                self.footprint.containers.push(pointer.to_buf());
            }
        }
        Ok(())
    }

    fn drop_empty_containers(&mut self) -> Result<()> {
        for container in self.footprint.containers.clone().iter().rev() {
            if self.value.pointer(container.as_str()).is_some_and(is_empty) {
                self.remove(container)?;
            }
        }
        Ok(())
    }

    fn push(&mut self, operation: PatchOperation) -> Result<()> {
        json_patch::patch(&mut self.value, std::slice::from_ref(&operation))
            .cannot("edit", &self.path)?;
        self.operations.push(operation);
        Ok(())
    }

    /// The file's new bytes, if the edits change anything. The footprint is updated to match them.
    pub fn render(&mut self) -> Result<Option<Vec<u8>>> {
        self.drop_empty_containers()?;
        if self.operations.is_empty() {
            return Ok(None);
        }
        let patch = Patch(std::mem::take(&mut self.operations));
        let bytes = self.document.patched(&patch).cannot("edit", &self.path)?;
        self.footprint.written = Some(Digest::of(&bytes));
        Ok(Some(bytes))
    }

    pub fn write(&self, rendered: Option<Vec<u8>>, plan: &mut Plan) -> Result<()> {
        let Some(bytes) = rendered else { return Ok(()) };
        if let Some(folder) = self.path.parent() {
            plan.create_folder(folder);
        }
        plan.write(&self.path, bytes)
    }

    /// Plans the write after memroute's entries were removed. The lists, objects, file and folder
    /// that were made for them are removed too, if they are empty.
    pub fn finish_withdrawal(mut self, plan: &mut Plan) -> Result<()> {
        let footprint = self.footprint.clone();
        if self.bytes.is_none() {
            return Ok(());
        }
        if let Some(original) = &footprint.original {
            return plan.write(&self.path, self.document.encode(original));
        }
        self.drop_empty_containers()?;
        if !(footprint.created_file && is_empty(&self.value)) {
            let rendered = self.render()?;
            return self.write(rendered, plan);
        }
        plan.remove(&self.path)?;
        if footprint.created_folder
            && let Some(folder) = self.path.parent()
        {
            plan.prune_folder(folder);
        }
        Ok(())
    }
}
