//! A new client whose name is close to that of a known one may be a typing mistake.

use super::changing::Changing;
use super::ui;
use crate::error::{Error, Result};
use crate::store::{ClientName, Store};

/// The name that the user meant, or `None` if it is in doubt and nobody can be asked.
pub fn ask(store: &Store, name: &ClientName, changing: Changing) -> Result<Option<ClientName>> {
    let (None, Some(known)) = (store.find(name)?, store.lookalike(name)) else {
        return Ok(Some(name.clone()));
    };
    if !ui::is_interactive() || changing.yes {
        return Ok(None);
    }
    let answers = [
        format!("No, I meant {}", known.name),
        format!("Yes, create {name}"),
    ];
    let is_typo = ui::pick(&format!("Is {name} a new client?"), &answers)? == 0;
    Ok(Some(if is_typo { known.name } else { name.clone() }))
}

/// Like [`ask`], but refuses a name in doubt. This is for a command that `undo` cannot take back.
pub fn settle(store: &Store, name: &ClientName, changing: Changing) -> Result<ClientName> {
    match (ask(store, name, changing)?, store.lookalike(name)) {
        (Some(meant), _) => Ok(meant),
        (None, None) => Ok(name.clone()),
        (None, Some(known)) => Err(Error::new(format!(
            "{name} is not a client, and its name is close to {}; nothing was changed",
            known.name
        ))
        .hint(format!(
            "if you meant {}, run the command with that name",
            known.name
        ))
        .hint(format!(
            "if {name} is a new client, first run `memroute client add {}`",
            name.argument()
        ))),
    }
}
