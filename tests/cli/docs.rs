//! The manual's commands work, its links lead somewhere, and its picture is real output.

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;
use serde_json::json;

use crate::support::{LOCAL, Machine, OVERRIDE, as_on_linux, assert_current};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = walkdir::WalkDir::new(root.join("docs"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain(["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(|name| root.join(name)))
        .collect()
}

/// The machine that the manual speaks of. Its `ssh` serves every URL from a scratch folder.
fn consultant() -> Machine {
    let m = Machine::new();
    for repo in ["acme/api", "acme/web", "globex/shop"] {
        m.repo_with_remote(
            format!("work/{repo}"),
            &format!("git@github.com:{repo}.git"),
        );
    }
    m.serve_ssh_from(m.outside("server"));
    m
}

fn settled_consultant() -> Machine {
    let m = consultant();
    m.memroute("", &["assign", "acme", "work/acme/api", "work/acme/web"])
        .ok();
    m.memroute("", &["assign", "globex", "work/globex/shop"])
        .ok();
    m.save_note(m.store().join("acme"), "deploy", "deploy to staging first");
    m.save_note(
        m.store().join("acme"),
        "short-answers",
        "keep answers short",
    );
    m
}

/// The lines after `$ ` in the page's `console` blocks.
fn commands(page: &str) -> Vec<String> {
    let events: Vec<Event> = Parser::new(page).collect();
    let blocks = events.windows(2).filter_map(|pair| match pair {
        [
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(kind))),
            Event::Text(text),
        ] if &**kind == "console" => Some(text),
        _ => None,
    });
    blocks
        .flat_map(|block| block.lines())
        .filter_map(|line| line.strip_prefix("$ "))
        .map(str::to_owned)
        .collect()
}

#[test]
fn each_pages_commands_work_in_order() {
    let mut count = 0;
    for page in pages() {
        let commands = commands(&std::fs::read_to_string(&page).unwrap());
        if !commands.is_empty() {
            let m = if page.ends_with("README.md") {
                Machine::new()
            } else if page.ends_with("first-day.md") {
                consultant()
            } else {
                settled_consultant()
            };
            m.program("sh", "")
                .args(&["-exc", &commands.join("\n")])
                .run()
                .ok();
            count += commands.len();
        }
    }
    assert!(count > 30, "only {count} commands were found");
}

#[test]
fn links_lead_to_files_and_headings() {
    for page in pages() {
        for event in Parser::new(&std::fs::read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            if dest_url.starts_with("https://") {
                continue;
            }
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let text = std::fs::read_to_string(target)
                .unwrap_or_else(|_| panic!("{page:?} links to {dest_url}"));
            let slug = |heading: &str| {
                heading
                    .trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace('`', "")
                    .replace(' ', "-")
            };
            let mut headings = text.lines().filter(|line| line.starts_with('#')).map(slug);
            assert!(
                anchor.is_empty() || headings.any(|heading| heading == anchor),
                "{page:?} links to {dest_url}"
            );
        }
    }
}

#[test]
fn each_module_uses_only_those_that_the_architecture_lists_before_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let modules: Vec<&str> = page
        .lines()
        .filter_map(|line| Some(line.strip_prefix("| `")?.split_once('`')?.0))
        .collect();
    let rank = |module: &str| {
        let found = modules.iter().position(|listed| *listed == module);
        found.unwrap_or_else(|| panic!("the page does not list `{module}`"))
    };
    let uses = Regex::new(r"(?m)^[^/\n]*\bcrate::(\w+)").unwrap();
    let source = root.join("src");
    for entry in walkdir::WalkDir::new(&source) {
        let file = entry.unwrap().into_path();
        let top = file.strip_prefix(&source).unwrap().iter().next();
        let module = top
            .unwrap_or_default()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        if file.is_dir() || ["lib", "main"].contains(&module) {
            continue;
        }
        for used in uses.captures_iter(&std::fs::read_to_string(&file).unwrap()) {
            assert!(
                rank(&used[1]) <= rank(module),
                "{file:?} uses `{}`",
                &used[1]
            );
        }
    }
}

#[test]
fn the_readme_shows_real_output_of_setup() {
    let m = consultant();
    m.fake_claude("2.1.358");
    m.repo_with_remote("work/portal", "git@github.com:initech/portal.git");
    for (repo, notes) in [
        ("acme/api", 14),
        ("acme/web", 6),
        ("globex/shop", 9),
        ("portal", 3),
    ] {
        for number in 0..notes {
            m.save_note(
                m.default_folder(format!("work/{repo}")),
                &format!("n{number}"),
                "a fact",
            );
        }
    }
    let output = as_on_linux(&m.memroute("", &["setup", "--dry-run"]).ok().stdout);
    let readme = Path::new(env!("CARGO_MANIFEST_DIR")).join("README.md");
    let shown = std::fs::read_to_string(readme).unwrap();
    assert!(shown.contains(&output), "the README lacks:\n{output}");
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "the picture shows the paths of Linux"
)]
fn the_picture_is_generated_from_doctors_output() {
    let m = settled_consultant();
    m.fake_claude("2.1.358");
    m.write(
        m.path("work/globex/shop").join(LOCAL),
        m.read(m.path("work/acme/api").join(LOCAL)),
    );
    m.save_note(m.default_folder("work/acme/web"), "plan", "ship it");
    m.repo_with_remote("work/acme/api-2", "git@github.com:acme/api.git");
    let by_hand = m.repo("work/initech");
    m.write(by_hand.join(".git/info/exclude"), ".claude/\n");
    m.write_json(
        by_hand.join(LOCAL),
        &json!({ "env": { OVERRIDE: m.path(".claude/memory/initech") } }),
    );

    let report = m
        .command("")
        .env("CLICOLOR_FORCE", "1")
        .args(&["doctor", "work"])
        .run()
        .code(1)
        .stdout;
    let scratch_home = memroute::claude::Config::slug(&m.home());
    let shown = format!(
        "$ memroute doctor ~/work\n{}",
        report.replace(&scratch_home, "-home-you")
    );
    assert_current(
        "docs/doctor.svg",
        &anstyle_svg::Term::new()
            .palette(anstyle_svg::WIN10_CONSOLE)
            .min_width_px(700)
            .render_svg(&shown),
    );
}
