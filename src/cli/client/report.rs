//! `memroute client report`.

use crate::cli::ui::{self, BOLD, Line};
use crate::cli::{Outcome, completions};
use crate::error::Result;
use crate::report::page::Page;
use crate::report::report;
use crate::store::{ClientName, State, Store};
use crate::sync::Freshness;

/// Show where a client's material is, as one page for their security officer
///
/// It checks and lists the notes, the remotes, the laptops, the checkouts with their routes and
/// guards, the login, and Claude Code's files. After a purge it shows what was deleted, which laptops
/// have confirmed, and what remains. It names no other client, and changes nothing.
#[derive(clap::Args)]
pub struct Args {
    /// The client; also one that you removed or purged
    #[arg(add = completions::clients())]
    client: ClientName,
    /// Print the report as Markdown
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Do not ask the remotes, and report them as they were at the last sync
    #[arg(long)]
    offline: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let client = store.find_even_if_removed(&args.client)?;
    let freshness = if args.offline {
        Freshness::LastSync
    } else {
        Freshness::AskRemote
    };
    let report = ui::while_showing("Checking", || report(&store, &client, freshness))?;
    if args.json {
        ui::json(&report)?;
    } else if args.markdown {
        ui::raw(Page::of(&report).to_markdown().as_bytes());
    } else {
        print(&Page::of(&report));
    }
    Ok(Outcome::Fine)
}

fn print(page: &Page) {
    ui::say(Line::styled(BOLD, &page.title));
    ui::paragraph(0, &*page.summary);
    for section in &page.sections {
        ui::say("");
        ui::say(Line::styled(BOLD, section.title));
        for item in &section.items {
            ui::paragraph(2, &*item.text);
            for detail in &item.details {
                ui::paragraph(4, &**detail);
            }
        }
    }
}
