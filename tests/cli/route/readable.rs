//! A route is short, plain text, and covers clients that are added later.

use serde_json::{Value, json};

use crate::support::{Machine, rule_path, two_laptops};

fn store_rules(m: &Machine, checkout: &str) -> Vec<String> {
    let permissions = m.local(checkout)["permissions"].take();
    let lists = ["allow", "deny"].map(|list| permissions[list].as_array().unwrap().clone());
    let store = rule_path(m.store());
    let below_store = |rule: &Value| Some(rule.as_str()?.split_once(&store)?.1.to_owned());
    let mut rules: Vec<String> = lists.iter().flatten().filter_map(below_store).collect();
    let has_twins = rules.iter().any(|rule| rule.ends_with("/**/**)"));
    assert_eq!(has_twins, cfg!(target_os = "macos"));
    rules.retain(|rule| !rule.ends_with("/**/**)"));
    rules
}

#[test]
fn an_ordinary_route_has_six_rules_over_the_store_and_no_shell() {
    let m = Machine::new();
    for other in ["acme", "northwind", "northwind-traders-eu"] {
        m.memroute("", &["client", "add", other]).ok();
    }
    m.routed("api", "northwind-traders");
    assert_eq!(store_rules(&m, "api").len(), 6);
    let route = m.local("api");
    assert!(route.to_string().is_ascii());
    for groups in route["hooks"].as_object().unwrap().values() {
        for entry in groups[0]["hooks"].as_array().unwrap() {
            let program = format!("memroute{}", std::env::consts::EXE_SUFFIX);
            let command = entry["command"].as_str().unwrap();
            assert!(command == "memroute" || command.ends_with(&program));
            assert_eq!(entry["args"][0], "hook");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_route_in_the_docs_is_a_real_one() {
    let m = Machine::new();
    let route = m.local(m.routed("api", "northwind-traders")).to_string();
    let route = route
        .replace(&m.text_path(""), "/home/me")
        .replace(&m.text_path(m.bin()), "/usr/local/bin");
    let page = include_str!("../../../docs/reference/route.md");
    let shown = page.split("```").nth(1).unwrap().trim_start_matches("json");
    assert_eq!(
        shown.parse::<Value>().unwrap(),
        route.parse::<Value>().unwrap()
    );
}

#[test]
fn the_start_hook_upgrades_a_route_with_scripts_and_wide_rules() {
    let m = Machine::new();
    let current = m.local(m.routed("api", "acme"));
    let wide = format!("Read({}/[ -@b-\u{ffff}]*)", rule_path(m.store()));
    let script = json!({ "type": "command", "command": "true && exec memroute hook guard-tool" });
    m.edit_local("api", |route| {
        route["permissions"]["deny"] = json!([wide]);
        route["hooks"] = json!({ "PreToolUse": [{ "matcher": "Bash", "hooks": [script] }] });
        route["sandbox"] = json!({});
    });
    m.hook("api", "start", json!({})).never_says("estart");
    assert_eq!(m.local("api"), current);
}

#[test]
fn a_lookalike_client_is_covered_when_it_is_added_here_or_by_sync() {
    let (first, second, _) = two_laptops();
    first.memroute("", &["client", "add", "acme-home"]).ok();
    first.routed("shop", "acorn-lime");
    first.save_note(first.store().join("acme-home"), "plan", "a fact");
    for laptop in [&first, &second] {
        laptop.memroute("", &["sync"]).ok();
        let mut further = store_rules(laptop, "api").split_off(6);
        further.sort();
        assert_eq!(further, ["/ac[0-9a-ln-z._-]*)", "/acme?*)"]);
        laptop
            .memroute("", &["doctor", "--check", "deny-missing"])
            .ok();
        laptop.memroute("api", &["unassign"]).ok();
        assert!(!laptop.exists("api/.claude"));
    }
}
