use crate::cli::changing::Changing;
use crate::cli::{Outcome, completions};
use crate::client::rename::rename;
use crate::error::Result;
use crate::plan::Plan;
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
    args.changing.carry_out(&state, "client rename", || {
        let mut store = Store::open(&state)?;
        let mut plan = Plan::default();
        let client = store.require(&args.client)?;
        rename(&mut store, &mut plan, &client, &args.new_name)?;
        store.save(&mut plan)?;
        Ok((plan, ()))
    })?;
    Ok(Outcome::Fine)
}
