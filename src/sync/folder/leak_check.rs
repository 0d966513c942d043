//! What must not leave this laptop: a secret, or another client's name on a client's own remote.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::fs::{self, Digest, record};
use crate::notes::index::{Index, with_lines};
use crate::notes::secrets;
use crate::store::{Client, ClientTerms, Store};
use crate::sync::problem::notes_command;
use crate::sync::{Paths, Problem, ProblemKind, layout};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Leak {
    /// `None` for the file's name.
    pub line: Option<usize>,
    /// The kind of secret, or `None` for a mention.
    pub secret: Option<&'static str>,
    pub fingerprint: String,
}

impl Leak {
    pub fn place(&self, path: &str) -> String {
        self.line.map_or_else(
            || format!("the name of {path}"),
            |line| format!("{path}:{line}"),
        )
    }
}

/// The false alarms of one client.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Allowed {
    pub fingerprints: BTreeSet<String>,
}

pub struct LeakCheck {
    client: Client,
    /// The manifest's clients, where this one has a remote of its own.
    neighbours: Option<Store>,
    terms: OnceLock<ClientTerms>,
    pub allowed_file: PathBuf,
    pub allowed: Allowed,
}

impl LeakCheck {
    pub fn new(store: &Store, client: &Client) -> Self {
        let allowed_file = layout::machine_folder(&store.state, &client.id).join("allowed.json");
        Self {
            client: client.clone(),
            neighbours: store.manifest.remote_of(&client.id).map(|_| store.clone()),
            terms: OnceLock::new(),
            allowed: record::load(&allowed_file)
                .ok()
                .flatten()
                .unwrap_or_default(),
            allowed_file,
        }
    }

    /// What the file holds that is neither allowed nor in the `earlier` version, which the remote has.
    pub fn findings(
        &self,
        path: &str,
        bytes: &[u8],
        earlier: impl FnOnce() -> Result<Option<Vec<u8>>>,
    ) -> Result<Vec<Leak>> {
        let mut findings = self.all_in(path, bytes);
        findings.retain(|finding| !self.allowed.fingerprints.contains(&finding.fingerprint));
        if !findings.is_empty()
            && let Some(earlier) = earlier()?
        {
            let known: HashSet<String> = self
                .all_in(path, &earlier)
                .into_iter()
                .map(|it| it.fingerprint)
                .collect();
            findings.retain(|finding| !known.contains(&finding.fingerprint));
        }
        Ok(findings)
    }

    fn all_in(&self, path: &str, bytes: &[u8]) -> Vec<Leak> {
        let mut findings: Vec<Leak> = self
            .in_text(path)
            .into_iter()
            .map(|it| Leak { line: None, ..it })
            .collect();
        findings.extend(self.in_text(&fs::decode(bytes)));
        findings
    }

    fn in_text(&self, text: &str) -> Vec<Leak> {
        let secrets = secrets::scan(text).into_iter();
        let mut findings: Vec<Leak> = secrets
            .map(|it| Leak {
                line: Some(it.line),
                secret: Some(it.kind),
                fingerprint: it.fingerprint,
            })
            .collect();
        if let Some(store) = &self.neighbours {
            let mentions = self
                .terms
                .get_or_init(|| store.client_terms())
                .foreign_in(&self.client.id, text);
            let lines: Vec<&str> = if mentions.is_empty() {
                Vec::new()
            } else {
                text.lines().collect()
            };
            // One harmless line that holds a name says nothing for the next.
            findings.extend(mentions.iter().map(|mention| Leak {
                line: Some(mention.line),
                secret: None,
                fingerprint: format!(
                    "{:.16}",
                    Digest::of(lines.get(mention.line - 1).map_or("", |it| it.trim()))
                ),
            }));
        }
        findings.dedup();
        findings
    }

    pub fn problem(&self, path: &str, finding: &Leak) -> Problem {
        let place = finding.place(path);
        let (kind, why) = match finding.secret {
            Some(secret) => (ProblemKind::Secret, format!("holds a secret ({secret})")),
            None => (ProblemKind::Mention, "names another client".to_owned()),
        };
        let problem = Problem::about(
            kind,
            &self.client,
            path,
            format!("held back: {place} {why}"),
        );
        let allow = notes_command("allow", &self.client, path);
        Problem {
            line: finding.line,
            ..problem
        }
        .hint(format!("take it out, or allow a false alarm with {allow}"))
    }
}

/// The index that may go out while some of the folder may not, or `None` if the base's must stand.
///
/// Lines with a finding, and those of `held` notes, are as the base has them. Where that is not
/// enough, or where `keeps_all` asks for it, the base stays whole and only gains the clean new entries.
pub fn index_to_send(
    live: &[u8],
    base: &[u8],
    held: &Paths,
    findings: &[Leak],
    keeps_all: bool,
) -> Option<Vec<u8>> {
    let (live, base) = (str::from_utf8(live).ok()?, str::from_utf8(base).ok()?);
    let (ours, earlier) = (Index::parse(live), Index::parse(base));
    let mut targets: HashMap<usize, Vec<&str>> = HashMap::new();
    ours.entries()
        .iter()
        .for_each(|entry| targets.entry(entry.line).or_default().push(&entry.target));
    let mut tainted: HashSet<usize> = findings.iter().filter_map(|finding| finding.line).collect();
    // Only an entry can be told from its earlier self, and a key runs on over the lines below.
    let is_confined = |finding: &Leak| {
        finding.line.is_some_and(|line| targets.contains_key(&line))
            && finding.secret != Some("private key")
    };
    tainted.extend(
        ours.entries()
            .iter()
            .filter(|entry| held.contains(&entry.target))
            .map(|entry| entry.line),
    );

    let earlier_lines: HashMap<&str, &str> = earlier
        .entries()
        .iter()
        .rev()
        .map(|it| (&*it.target, &*it.text))
        .collect();
    if keeps_all || !findings.iter().all(is_confined) {
        let new = ours
            .entries()
            .iter()
            .filter(|it| !tainted.contains(&it.line) && !earlier_lines.contains_key(&*it.target));
        let lines: Vec<String> = new.map(|entry| entry.text.clone()).collect();
        return Some(with_lines(base, None, &lines).into_bytes());
    }

    let known: HashSet<&str> = base.lines().collect();
    let mut present: HashSet<&str> = live.lines().collect();
    let (mut sent, mut in_held_entry) = (String::new(), false);
    for (whole, number) in live.split_inclusive('\n').zip(1..) {
        let line = whole.trim_end_matches(['\r', '\n']);
        let runs_on = line.starts_with([' ', '\t']) && !targets.contains_key(&number);
        in_held_entry = tainted.contains(&number) || (in_held_entry && runs_on);
        if !in_held_entry || known.contains(line) {
            sent.push_str(whole);
            continue;
        }
        let stand_ins = targets
            .get(&number)
            .into_iter()
            .flatten()
            .filter_map(|target| earlier_lines.get(target));
        for stand_in in stand_ins.filter(|line| present.insert(line)) {
            sent.extend([
                *stand_in,
                if whole.ends_with("\r\n") {
                    "\r\n"
                } else {
                    "\n"
                },
            ]);
        }
    }
    Some(sent.into_bytes())
}
