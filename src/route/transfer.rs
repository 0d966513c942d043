//! Moving notes into a client's folder, with their index lines. Nothing there is overwritten.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::Planner;
use crate::error::{Error, Result};
use crate::fs::path::{real, show};
use crate::notes::index::{self, Index};
use crate::notes::{INDEX_FILE, fold_name, note, numbered_names};
use crate::plan::{Action, Content};
use crate::store::{Client, MemoryFolder, NoteFile};
use crate::text::count;

/// Each moved note's old name and its new one.
type Renames = Vec<(String, String)>;

impl Planner {
    /// Moves all of a folder, and says whether it held anything. Its index goes under `heading`.
    pub fn move_folder(
        &mut self,
        from: &MemoryFolder,
        to: &Client,
        heading: Option<&str>,
    ) -> Result<bool> {
        let incoming = self.plan.text(&from.index_file())?;
        let renames = self.copy_notes(from, &from.notes, to)?;
        if renames.is_empty() && incoming.trim().is_empty() {
            return Ok(false);
        }
        let incoming = index::retarget_all(
            &incoming,
            &renames
                .iter()
                .filter(|(old, new)| old != new)
                .cloned()
                .collect(),
        );
        let named_after_folder = format!(
            "From {}",
            from.path.file_name().unwrap_or_default().to_string_lossy()
        );
        self.edit_index(to, |own| match heading {
            None if own.trim().is_empty() => incoming,
            _ => index::absorb(own, heading.unwrap_or(&named_after_folder), &incoming),
        })?;
        self.remove_originals(from, &renames, to)?;
        self.plan.remove(&from.index_file())?;
        self.plan.prune_folder(&from.path);
        Ok(true)
    }

    /// Moves some notes of a folder, each with its line, and says whether there were any.
    pub fn move_notes(
        &mut self,
        from: &MemoryFolder,
        notes: &[NoteFile],
        to: &Client,
        heading: Option<&str>,
    ) -> Result<bool> {
        let renames = self.copy_notes(from, notes, to)?;
        if renames.is_empty() {
            return Ok(false);
        }
        let source = self.plan.text(&from.index_file())?;
        let parsed = Index::parse(&source);
        // A table's row means nothing alone, and a line with two links would carry the other note's title along.
        let lone = parsed
            .entries()
            .chunk_by(|left, right| left.line == right.line)
            .filter_map(|line| match line {
                [entry] if !entry.text.starts_with('|') => Some((entry.target.as_str(), entry)),
                _ => None,
            });
        let own_lines: HashMap<&str, _> = lone.rev().collect();
        let mut lines = Vec::new();
        // A killed run may have got as far as that.
        let arrived = Index::parse(&self.plan.text(&to.folder.join(INDEX_FILE))?);
        let arrived = arrived.targets();
        for (old, new) in renames.iter().filter(|(old, new)| {
            own_lines.contains_key(old.as_str()) || !arrived.contains(new.as_str())
        }) {
            lines.push(match own_lines.get(old.as_str()) {
                Some(entry) => index::retarget(&entry.text, old, new),
                None => index::line_for(
                    new,
                    &crate::fs::decode(&self.plan.read(&to.folder.join(new))?.unwrap_or_default()),
                ),
            });
        }
        self.edit_index(to, |own| index::with_lines(own, heading, &lines))?;
        let rest = index::without_all(&source, renames.iter().map(|(old, _)| old.as_str()));
        if rest != source {
            self.plan.write(&from.index_file(), rest)?;
        }
        self.remove_originals(from, &renames, to).map(|()| true)
    }

    fn copy_notes(
        &mut self,
        from: &MemoryFolder,
        notes: &[NoteFile],
        to: &Client,
    ) -> Result<Renames> {
        if real(&from.path).starts_with(&to.folder) || to.folder.starts_with(real(&from.path)) {
            return Err(Error::new(format!(
                "{} overlaps the folder of {}",
                show(&from.path),
                to.name
            )));
        }
        let siblings: BTreeSet<String> = from
            .notes
            .iter()
            .map(|note| fold_name(&note.name))
            .collect();
        let mut renames = Renames::new();
        for note in notes {
            let Some(content) = self.plan.content(&note.path)? else {
                continue;
            };
            self.plan.create_folder(&to.folder);
            let name = self.place(&note.name, content, to, &siblings)?;
            if fold_name(&name) != fold_name(&note.name) {
                self.plan.remark(format!(
                    "{} has another {}, so this one is now {name}",
                    to.name, note.name
                ));
            }
            renames.push((note.name.clone(), name));
        }
        Ok(renames)
    }

    /// Writes a note under the first name that is free on any disk, unless the same note is there already.
    fn place(
        &mut self,
        name: &str,
        content: Content,
        to: &Client,
        siblings: &BTreeSet<String>,
    ) -> Result<String> {
        if !self.note_names.contains_key(&to.id) {
            let names = MemoryFolder::list(&to.folder)?
                .notes
                .into_iter()
                .map(|note| note.name)
                .chain([INDEX_FILE.into()]);
            self.note_names.insert(
                to.id.clone(),
                names.map(|name| (fold_name(&name), name)).collect(),
            );
        }
        let taken = self.note_names.entry(to.id.clone()).or_default();
        let numbered = numbered_names(name).filter(|it| !siblings.contains(&fold_name(it)));
        for candidate in std::iter::once(name.to_owned()).chain(numbered) {
            let Some(holder) = taken.get(&fold_name(&candidate)) else {
                if to.folder.join(&candidate).symlink_metadata().is_ok() {
                    continue;
                }
                self.plan.import(&to.folder.join(&candidate), content)?;
                taken.insert(fold_name(&candidate), candidate.clone());
                return Ok(candidate);
            };
            let held = self.plan.read(&to.folder.join(holder))?;
            if holder != INDEX_FILE
                && held.is_some_and(|held| note::same_content(held, &content.bytes))
            {
                return Ok(holder.clone());
            }
        }
        Err(Error::new(format!("no name is free for {name}")))
    }

    fn edit_index(&mut self, client: &Client, edit: impl FnOnce(&str) -> String) -> Result<()> {
        let file = client.folder.join(INDEX_FILE);
        let before = self.plan.text(&file)?;
        let after = edit(&before);
        if after == before {
            return Ok(());
        }
        if let Some(line) = Index::parse(&after).load().first_cut_line {
            self.plan.remark(format!(
                "{} is now longer than Claude Code loads: it stops before line {line}",
                show(&file)
            ));
        }
        self.plan.create_folder(&client.folder);
        self.plan.import(&file, after.into_bytes().into())
    }

    fn remove_originals(
        &mut self,
        from: &MemoryFolder,
        renames: &Renames,
        to: &Client,
    ) -> Result<()> {
        let mut folders = BTreeSet::new();
        for (old, _) in renames {
            self.plan.remove(&from.path.join(old))?;
            folders.extend(
                Path::new(old)
                    .ancestors()
                    .skip(1)
                    .filter(|it| !it.as_os_str().is_empty()),
            );
        }
        folders
            .iter()
            .rev()
            .for_each(|folder| self.plan.prune_folder(&from.path.join(folder)));
        let what = match &renames[..] {
            [] => "the index".into(),
            [(name, _)] => name.clone(),
            many => count(many.len(), "note"),
        };
        let source = self
            .store
            .client_at(&from.path)
            .map_or_else(|| show(&from.path), |it| it.name.to_string());
        self.plan
            .step(Action::Move, format!("{what} from {source} to {}", to.name));
        Ok(())
    }
}
