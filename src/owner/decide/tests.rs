//! The decision as a table. The store has the clients `acme` and `globex`; `gone` was removed.

use super::*;
use crate::git::Identity;

fn id(name: &str) -> ClientId {
    name.parse().unwrap()
}

fn client(name: &str) -> Client {
    Client {
        id: id(name),
        name: name.parse().unwrap(),
        folder: format!("/store/{name}").into(),
    }
}

fn find(wanted: &ClientId) -> Option<Client> {
    (wanted.as_str() != "gone").then(|| client(wanted.as_str()))
}

/// A record for a client, or `-` for one that the user unassigned.
fn record(name: &str) -> Assignment {
    match name {
        "-" => Assignment::without_client("/old".into()),
        _ => Assignment::new("/old".into(), id(name)),
    }
}

/// Builds evidence from words such as `record=acme route=globex`. What follows ` worktree-of ` or
/// ` submodule-of ` is the evidence about the parent.
fn evidence(text: &str) -> Evidence {
    let mut evidence = Evidence::default();
    let reason = ClaimReason::Remote(Identity::of_url("https://git.test/team/api").unwrap());
    let follower = |name| Assignment {
        follows_parent: true,
        ..record(name)
    };
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        match word.split_once('=').unwrap_or((word, "")) {
            ("record", "damaged") => evidence.record = Record::Damaged,
            ("record", name) => evidence.record = Record::Current(record(name)),
            ("follower-record", name) => evidence.record = Record::Current(follower(name)),
            ("other-repos-record", name) => evidence.record = Record::ForOtherRepo(record(name)),
            ("route", "hand-made") => evidence.route = LocalRoute::HandMade,
            ("route", name) => evidence.route = LocalRoute::To(id(name)),
            ("by-hand", _) => evidence.route_is_by_hand = true,
            ("written-here", _) => evidence.route_was_written_here = true,
            ("claim", "both") => {
                let claims = ["acme", "globex"].map(|name| (client(name), reason.clone()));
                evidence.claim = Claim::Contested(claims.into());
            }
            ("claim", name) => evidence.claim = Claim::One(client(name), reason.clone()),
            ("possible", name) => evidence.claim = Claim::Possible(client(name), reason.clone()),
            ("moved", name) => evidence.records_before_move.push(record(name)),
            ("moved-follower", name) => evidence.records_before_move.push(follower(name)),
            ("gone-clone", name) => evidence.records_of_gone_clones.push(record(name)),
            (relation @ ("worktree-of" | "submodule-of"), _) => {
                let parent = self::evidence(&words.by_ref().collect::<Vec<_>>().join(" "));
                evidence.parent = Some(Parent {
                    ownership: decide(&parent, &find),
                    is_superproject: relation == "submodule-of",
                    is_declined: parent.is_declined(),
                });
            }
            _ => panic!("unknown evidence {word}"),
        }
    }
    evidence
}

fn describe(ownership: &Ownership) -> String {
    let debug = format!("{ownership:?}");
    let mut text = debug.split(['(', ' ']).next().unwrap().to_owned();
    if let Some(client) = ownership.apparent_client() {
        text.push_str(&format!(" {client}"));
    }
    if let Some(likely) = ownership.likely()
        && Some(likely) != ownership.apparent_client()
    {
        text.push_str(&format!(", likely {likely}"));
    }
    text
}

const TABLE: &str = "
    # The user's word beats everything else.
                                                       => Unrouted
    record=acme                                        => Assigned acme
    record=acme route=globex claim=globex              => Assigned acme
    record=gone                                        => Removed gone
    record=- claim=acme                                => Declined
    record=- route=acme claim=acme                     => Doubtful acme
    record=- route=hand-made                           => HandMade

    # Claims route a checkout that has no route.
    claim=acme                                         => Claimed acme
    claim=both                                         => Contested
    possible=acme                                      => Possible, likely acme
    claim=acme route=hand-made                         => HandMade, likely acme
    claim=acme record=damaged                          => Damaged
    claim=acme other-repos-record=-                    => Claimed acme

    # A route counts only if something else agrees.
    route=acme                                         => Doubtful acme
    route=acme claim=acme                              => Unrecorded acme
    route=acme possible=acme                           => Unrecorded acme
    route=acme claim=globex                            => Doubtful acme, likely globex
    route=acme claim=both                              => Doubtful acme
    route=acme written-here                            => Unrecorded acme
    route=acme written-here claim=globex               => Doubtful acme, likely globex
    route=acme claim=acme record=damaged               => Unrecorded acme
    route=acme by-hand                                 => RoutedByHand acme
    route=acme by-hand record=-                        => RoutedByHand acme
    route=acme by-hand claim=globex                    => Doubtful acme, likely globex
    route=gone                                         => Removed gone

    # The user's word moves with the checkout.
    route=acme moved=acme                              => Moved acme
    route=acme moved=acme claim=globex                 => Moved acme
    route=acme moved=globex                            => Doubtful acme
    route=acme gone-clone=acme                         => Moved acme
    route=acme gone-clone=acme claim=globex            => Doubtful acme, likely globex
    moved=- claim=acme                                 => Declined
    moved=- claim=acme route=acme                      => Doubtful acme
    gone-clone=- claim=acme                            => Claimed acme
    moved=acme claim=globex                            => Contested
    moved=acme claim=acme                              => Claimed acme

    # The path holds another repo, or the repo was renamed.
    other-repos-record=acme                            => Replaced
    other-repos-record=acme route=acme                 => Replaced acme
    other-repos-record=acme route=acme claim=acme      => Reclaimed acme
    other-repos-record=acme route=acme possible=acme   => Replaced acme
    other-repos-record=acme route=acme claim=globex    => Replaced acme, likely globex
    other-repos-record=acme claim=globex               => Reclaimed globex
    other-repos-record=gone claim=acme                 => Removed gone

    # A worktree is always its repo's.
    worktree-of record=acme                            => Inherited acme
    record=acme worktree-of record=acme                => Assigned acme
    record=globex worktree-of record=acme              => Inherited acme
    route=globex worktree-of record=acme               => Doubtful globex, likely acme
    record=acme worktree-of record=-                   => Declined
    claim=acme worktree-of moved=- claim=acme          => Declined
    claim=acme worktree-of record=- route=hand-made    => Declined
    claim=acme worktree-of route=hand-made             => Unrouted
    worktree-of claim=acme                             => Claimed acme
    worktree-of route=acme moved=acme                  => Claimed acme
    route=acme worktree-of route=acme moved=acme       => Unrecorded acme
    record=acme worktree-of route=acme moved=acme      => Assigned acme
    worktree-of record=gone                            => Unrouted
    route=gone worktree-of record=gone                 => Removed gone

    # A submodule is its superproject's, unless the user assigned it by itself.
    submodule-of record=acme                           => Inherited acme
    submodule-of worktree-of record=acme               => Inherited acme
    record=globex submodule-of record=acme             => Assigned globex
    record=- submodule-of record=acme                  => Declined
    follower-record=globex submodule-of record=acme    => Inherited acme
    record=damaged submodule-of record=acme            => Damaged
    claim=acme submodule-of                            => Claimed acme
    follower-record=acme submodule-of other-repos-record=acme               => Replaced
    follower-record=acme submodule-of other-repos-record=acme claim=acme    => Assigned acme
    follower-record=acme submodule-of other-repos-record=acme claim=globex  => Replaced, likely globex
    route=acme moved-follower=acme submodule-of route=acme moved=acme       => Moved acme
    route=acme moved-follower=acme submodule-of route=acme claim=globex     => Doubtful acme, likely globex
";

#[test]
fn each_row_of_the_table_holds() {
    for (given, expected) in TABLE.lines().filter_map(|line| line.split_once("=>")) {
        let ownership = decide(&evidence(given), &find);
        assert_eq!(describe(&ownership), expected.trim(), "{}", given.trim());
    }
}

/// Every combination of the evidence about a checkout without a parent.
fn combinations() -> Vec<String> {
    let choices: [&[&str]; 5] = [
        &[
            "",
            "record=acme",
            "record=-",
            "record=damaged",
            "other-repos-record=acme",
        ],
        &["", "route=acme", "route=globex", "route=hand-made"],
        &[
            "",
            "claim=acme",
            "claim=globex",
            "claim=both",
            "possible=acme",
        ],
        &["", "moved=acme", "moved=-", "gone-clone=globex"],
        &["", "written-here"],
    ];
    let mut all = vec![String::new()];
    for words in choices {
        let extend = |text: &String| {
            words
                .iter()
                .map(|word| format!("{text} {word}"))
                .collect::<Vec<_>>()
        };
        all = all.iter().flat_map(extend).collect();
    }
    all
}

#[test]
fn only_a_record_overrules_a_route_or_undoes_an_unassign() {
    for text in combinations() {
        let evidence = evidence(&text);
        let ownership = decide(&evidence, &find);
        match (evidence.record.current(), ownership.client_id()) {
            (Some(record), owner) => assert_eq!(record.client.as_ref(), owner, "{text}"),
            (None, Some(owner)) => {
                let agrees = [LocalRoute::None, LocalRoute::To(owner.clone())];
                assert!(agrees.contains(&evidence.route), "{text}");
                assert!(!evidence.was_declined_before_move(), "{text}");
            }
            (None, None) => {}
        }
    }
}
