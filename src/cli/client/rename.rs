use crate::cli::changing::Changing;
use crate::cli::{Outcome, audience, completions};
use crate::error::Result;
use crate::plan::{Action, Plan};
use crate::store::{ClientName, State, Store};

/// Give a client another name, on every laptop
///
/// Its folder keeps its name, so routes hold and open windows go on saving.
#[derive(clap::Args)]
pub struct Args {
    /// The client's present name
    #[arg(add = completions::clients())]
    client: ClientName,
    /// Its new name
    new_name: ClientName,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    audience::require_everyone(&state)?;
    args.changing.carry_out(&state, "client rename", || {
        let (mut store, mut plan) = (Store::open(&state)?, Plan::default());
        let client = store.require(&args.client)?;
        store.check_name_is_free(&args.new_name, Some(&client.id))?;
        if let Some(entry) = store.manifest.clients.get_mut(&client.id) {
            entry
                .former_names
                .insert(std::mem::replace(&mut entry.name, args.new_name.clone()));
            entry.former_names.remove(&args.new_name);
        }
        plan.step(
            Action::Rename,
            format!("{} to {}", client.name, args.new_name),
        );
        store.save(&mut plan)?;
        Ok((plan, ()))
    })?;
    Ok(Outcome::Fine)
}
