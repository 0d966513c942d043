//! `memroute notes search`

use super::scope;
use crate::cli::ui::{self, DIM, Line};
use crate::cli::{Outcome, completions};
use crate::client::notes;
use crate::error::Result;
use crate::store::{ClientName, State, Store};

/// Find text in a client's notes, whatever its case
///
/// It exits 1 if nothing is found.
#[derive(clap::Args)]
pub struct Args {
    /// Plain text, not a pattern
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    text: String,
    /// Whose notes [default: the client of this checkout]
    #[arg(long, add = completions::clients())]
    client: Option<ClientName>,
    /// Every client's notes
    #[arg(long, conflicts_with = "client")]
    all: bool,
    /// Your personal notes
    #[arg(long, conflicts_with_all = ["client", "all"])]
    personal: bool,
    /// Print the matches as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let mut hits = Vec::new();
    let name = scope::name(args.personal, args.client.as_ref());
    for client in scope::some(&store, name.as_ref(), args.all)? {
        hits.extend(notes::search(&client, &args.text)?);
    }
    if args.json {
        ui::json(&serde_json::json!({ "matches": hits }))?;
    } else {
        for hit in &hits {
            let mut place = format!("{}:{}: ", hit.note, hit.line);
            if args.all {
                place = format!("{}: {place}", hit.client);
            }
            ui::verbatim(Line::styled(DIM, place).then(&hit.text));
        }
    }
    Ok(Outcome::fine_if(!hits.is_empty()))
}
