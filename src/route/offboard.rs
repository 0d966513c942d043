//! Removing a client: from every laptop or from this one.

use std::path::Path;

use super::{Checkout, Planner};
use crate::error::Result;
use crate::fs::path::show;
use crate::plan::Action;
use crate::store::Client;

impl Planner {
    /// Unroutes the client's checkouts and moves its folder to `aside`. No note is deleted.
    pub fn remove_client(&mut self, client: &Client, here_only: bool, aside: &Path) -> Result<()> {
        let assignments =
            self.store.state.assignments()?.into_iter().filter(|it| it.client.as_ref() == Some(&client.id));
        self.unroute(&assignments.map(|it| Checkout::at(&it.checkout)).collect::<Vec<_>>())?;
        // Its repos stay on record: other laptops may still work for it, and notes must not name them.
        self.released.clear();

        let was_present = self.store.client(&client.id).is_some();
        if here_only {
            self.store.preferences.removed_here.insert(client.id.clone());
        } else if let Some(entry) = self.store.manifest.clients.get_mut(&client.id) {
            entry.removed = true;
            entry.rules.clear();
        }
        if self.store.preferences.rules.remove(&client.id).is_some() || here_only {
            self.store.save_preferences(&mut self.plan)?;
        }
        if was_present {
            let scope = if here_only { "this laptop" } else { "this laptop, and from the others at their next sync" };
            self.plan.step(Action::Remove, format!("{} from {scope}", client.name));
        }
        if client.folder.is_dir() {
            self.plan.move_folder(&client.folder, aside);
            self.plan.step(Action::Move, format!("its notes to {}", show(aside)));
        }
        Ok(())
    }
}
