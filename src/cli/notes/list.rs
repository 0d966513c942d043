//! `memroute notes list`

use jiff::{Span, Timestamp};

use super::scope;
use crate::cli::{Outcome, completions, ui};
use crate::client::notes::{self, NoteFilter, NoteSummary};
use crate::error::{Error, Result};
use crate::personal::PersonalNotes;
use crate::store::{ClientName, State, Store};

const DESCRIPTION_INDENT: usize = 4;

/// Show a client's notes: their repo, type, age and description, and whether the index lists them
#[derive(clap::Args)]
pub struct Args {
    /// Whose notes [default: the client of this checkout]
    #[arg(add = completions::clients())]
    client: Option<ClientName>,
    /// The same, spelled as for the other verbs
    #[arg(
        long = "client",
        value_name = "CLIENT",
        conflicts_with = "client",
        hide = true
    )]
    named: Option<ClientName>,
    /// Every client's notes
    #[arg(long, conflicts_with = "client")]
    all: bool,
    /// Your personal notes
    #[arg(long, conflicts_with_all = ["client", "named", "all"])]
    personal: bool,
    /// Only notes of this type, such as user, feedback, project or reference
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    /// Only notes unchanged for this long, such as 90d, 6mo or 1y
    #[arg(long, value_name = "AGE", value_parser = time_ago)]
    older_than: Option<Timestamp>,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

/// Parses an age. A bare number counts days.
fn time_ago(age: &str) -> Result<Timestamp> {
    let invalid = |_| Error::new("write an age such as 90d, 6mo or 1y");
    let span: Span = age
        .parse()
        .or_else(|_| format!("{age}d").parse())
        .map_err(invalid)?;
    let now = Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC);
    Ok(now.checked_sub(span).map_err(invalid)?.timestamp())
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let name = scope::name(args.personal, args.client.as_ref().or(args.named.as_ref()));
    let filter = NoteFilter {
        kind: args.kind.clone(),
        unchanged_since: args.older_than,
    };
    let mut listed = Vec::new();
    for client in scope::some(&store, name.as_ref(), args.all)? {
        if client.id.is_personal() {
            let personal = PersonalNotes::load(&store)?;
            listed.extend(notes::list_personal(&client, &personal, &filter)?);
            for note in &personal.notes {
                if let Some(refusal) = &note.refusal {
                    ui::warn(format!("{} does not load, because {refusal}", note.name));
                }
            }
        } else {
            listed.extend(notes::list(&client, &filter)?);
        }
    }
    if args.json {
        ui::json(&serde_json::json!({ "notes": listed }))?;
    } else if listed.is_empty() {
        ui::say("No notes.");
    } else {
        print_table(&listed, args.all);
    }
    Ok(Outcome::Fine)
}

fn print_table(notes: &[NoteSummary], with_clients: bool) {
    let first_column = if with_clients { 0 } else { 1 };
    let header = ["CLIENT", "NOTE", "TYPE", "AGE", "INDEX"];
    let rows: Vec<Vec<String>> = notes
        .iter()
        .map(|note| cells(note)[first_column..].to_vec())
        .collect();
    let lines = ui::start_table(&header[first_column..], &rows);
    for (line, note) in lines.into_iter().zip(notes) {
        ui::verbatim(line);
        if let Some(description) = &note.description {
            let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
            ui::paragraph(DESCRIPTION_INDENT, ui::Line::styled(ui::DIM, description));
        }
    }
}

fn cells(note: &NoteSummary) -> [String; 5] {
    let age = match Timestamp::now().duration_since(note.modified).as_hours() / 24 {
        ..1 => "today".into(),
        days @ ..90 => format!("{days}d"),
        days @ ..730 => format!("{}mo", days / 30),
        days => format!("{}y", days / 365),
    };
    let index = if note.loaded {
        "loaded"
    } else if note.client.is_personal() {
        "refused"
    } else if note.indexed {
        "cut off"
    } else {
        "missing"
    };
    [
        note.client.to_string(),
        note.name.clone(),
        note.kind.clone().unwrap_or_else(|| "-".into()),
        age,
        index.into(),
    ]
}
