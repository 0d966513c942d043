//! Giving a client another name. Its id, and so its folder and its routes, stay as they are.

use crate::error::Result;
use crate::plan::{Action, Plan};
use crate::store::{Client, ClientName, Store};

/// Changes the name in the manifest. [`Store::save`] plans the write.
pub fn rename(
    store: &mut Store,
    plan: &mut Plan,
    client: &Client,
    new_name: &ClientName,
) -> Result<()> {
    store.check_name_is_free(new_name, Some(&client.id))?;
    if let Some(entry) = store.manifest.clients.get_mut(&client.id) {
        entry.name = new_name.clone();
        entry.former_names.insert(client.name.clone());
        entry.former_names.remove(new_name);
    }
    plan.step(Action::Rename, format!("{} to {new_name}", client.name));
    Ok(())
}
