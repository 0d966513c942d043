//! Tests of the checks for the rules that let Claude Code into its client's folder and keep it out
//! of the others.

use serde_json::json;

use super::{approve, managed, rules};
use crate::doctor::case::Case;
use crate::doctor::{folder_of, rename};
use crate::support::{Machine, rule_path};

#[test]
fn permission_one_slash() {
    Case::new("permission-one-slash", |m| {
        rules(m, "allow", |rules| {
            for rule in rules {
                *rule = rule.as_str().unwrap().replace("Read(//", "Read(/").into();
            }
        })
    })
    .near_miss(approve)
    .expect_fix()
    .run();
    Case::new("permission-one-slash", |m| {
        rules(m, "deny", |rules| {
            rules.push(format!("Edit({}/**)", &rule_path(folder_of(m, "globex"))[1..]).into())
        })
    })
    .near_miss(approve)
    .run();
}

#[test]
fn deny_missing() {
    Case::new("deny-missing", |m| {
        rules(m, "deny", |rules| drop(rules.remove(1)))
    })
    .near_miss(approve)
    .expect_fix()
    .says("1 deny rule")
    .run();
}

#[test]
fn permission_stale() {
    Case::new("permission-stale", |m| {
        rules(m, "allow", |rules| {
            rules.push(format!("Read({}/**)", rule_path(folder_of(m, "globex"))).into())
        })
    })
    .near_miss(approve)
    .expect_fix()
    .run();
}

#[test]
fn allow_missing() {
    Case::new("allow-missing", |m| rules(m, "allow", Vec::clear))
        .near_miss(approve)
        .expect_fix()
        .run();
}

#[test]
fn deny_too_wide() {
    Case::new("deny-too-wide", |m| {
        m.write_json(
            ".claude/settings.json",
            &json!({ "permissions": { "deny": ["Read(~/**)"] } }),
        );
    })
    .near_miss(|m| {
        m.write_json(
            ".claude/settings.json",
            &json!({ "permissions": { "deny": ["Read(~/.ssh/**)", "Read(/**)"] } }),
        );
    })
    .run();
}

#[test]
fn deny_gap() {
    if !Machine::new().is_one_place(("acme", "ACME")) {
        Case::new("deny-gap", |m| {
            m.mkdir(m.store().join("ACME"));
        })
        .near_miss(|m| {
            m.mkdir(m.store().join("Archive"));
        })
        .run();
    }
    Case::new("deny-gap", |m| {
        rename(m, m.store().join("acme"), "elsewhere");
        m.symlink("elsewhere", m.store().join("acme"));
    })
    .near_miss(approve)
    .run();
}

#[test]
fn rules_disabled() {
    Case::new("rules-disabled", |m| {
        managed(m, json!({ "allowManagedPermissionRulesOnly": true }))
    })
    .near_miss(|m| managed(m, json!({ "allowManagedPermissionRulesOnly": false })))
    .at("managed-settings.json:2")
    .run();
}
