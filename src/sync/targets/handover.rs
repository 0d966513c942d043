//! Passing a client from the store's exchange to that with its own remote.

use crate::error::Result;
use crate::fs;
use crate::git::{Entry, ObjectId};

use crate::notes::merge::Files;
use crate::store::{Client, ClientId, Store};
use crate::sync::folder::{LeakCheck, same_but_for_line_ends};
use crate::sync::listing::Listing;
use crate::sync::replica::Replica;

/// A client that is ready for the exchange with its own remote.
pub struct Handover {
    pub client: Client,
    pub inheritance: Option<Inheritance>,
}

/// The base that a live folder had in the store, from before another laptop moved the client out.
pub struct Inheritance {
    /// A commit on the client's own remote that has all of `files` merged.
    pointer: ObjectId,
    files: Files,
}

impl Inheritance {
    /// `replica` is the store's.
    pub fn of(replica: &Replica, client: &ClientId, pointer: ObjectId) -> Result<Self> {
        let mut files = Files::new();
        for (path, blob) in Listing::of(&replica.objects, replica.state.base(client))?.files {
            files.insert(path, replica.objects.read(blob)?);
        }
        Ok(Self { pointer, files })
    }

    /// Adds the files to the client's base in `replica`, which is the client's own.
    pub fn apply(self, store: &Store, client: &Client, replica: &mut Replica) -> Result<()> {
        if !replica.objects.descends(replica.state.tip, self.pointer)? {
            return Ok(());
        }
        let base = replica.state.base(&client.id);
        // What was held back from the new remote is absent there, and that is no deletion.
        let files = LeakCheck::new(store, client)?.without_leaks(self.files);
        let mut patch = Vec::new();
        for (path, bytes) in &files {
            // With a base of its own, the folder has old notes only where the user checked them out.
            if base.is_none() || is_live(client, path, bytes) {
                let blob = replica.objects.write(bytes)?;
                patch.push((path.as_str(), Some(Entry::File(blob))));
            }
        }
        let base = replica.mixed_base(&client.id, base, &patch)?;
        replica.state.set_base(&client.id, base);
        replica.save()
    }
}

fn is_live(client: &Client, path: &str, bytes: &[u8]) -> bool {
    match fs::read(&client.folder.join(path)) {
        Ok(Some(live)) => same_but_for_line_ends(&live, bytes),
        _ => false,
    }
}
