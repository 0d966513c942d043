use serde_json::json;

use super::*;

const HOME: &str = "/home/me";
const STORE: &str = "/home/me/.local/share/memroute";
const PROJECTS: &str = "/home/me/.claude/projects";

fn fence() -> Fence {
    Fence {
        closed: vec![STORE.into(), PROJECTS.into()],
        open: vec![
            format!("{STORE}/acme").into(),
            format!("{PROJECTS}/-home-me-work-api").into(),
        ],
    }
}

fn reaches(tool: &str, input: Value) -> Result<Vec<Reach>, TooComplex> {
    let env = |name: &str| (name == "XDG_DATA_HOME").then(|| format!("{HOME}/.local/share"));
    of_tool_call(
        tool,
        &input,
        Path::new("/home/me/work/api"),
        Path::new(HOME),
        &env,
    )
}

fn bash(command: &str) -> Result<Vec<Reach>, TooComplex> {
    reaches(
        "Bash",
        json!({ "command": command.replace("STORE", STORE) }),
    )
}

fn is_refused(reaches: Result<Vec<Reach>, TooComplex>) -> bool {
    reaches
        .unwrap()
        .iter()
        .any(|reach| fence().breach(reach).is_some())
}

/// One command a line, with `⏎` for a line break inside it.
fn commands(list: &str) -> impl Iterator<Item = String> {
    list.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| line.replace('⏎', "\n"))
}

const REFUSED: &str = include_str!("tests/refused.txt");
const ALLOWED: &str = include_str!("tests/allowed.txt");

#[test]
fn commands_that_reach_another_client_are_refused() {
    let missed: Vec<_> = commands(REFUSED)
        .filter(|command| !is_refused(bash(command)))
        .collect();
    assert_eq!(missed, [""; 0]);
}

#[test]
fn ordinary_commands_are_not_hindered() {
    let hindered: Vec<_> = commands(ALLOWED)
        .filter(|command| is_refused(bash(command)))
        .collect();
    assert_eq!(hindered, [""; 0]);
}

#[test]
fn the_file_tools_stop_at_the_fence() {
    let other = format!("{STORE}/globex/a.md");
    for (tool, input, refused) in [
        ("Read", json!({"file_path": other}), true),
        (
            "Write",
            json!({"file_path": "~/.local/share/memroute/acme/../acme2/a.md"}),
            true,
        ),
        (
            "MultiEdit",
            json!({"file_path": "../../.claude/projects/-other/a.jsonl"}),
            true,
        ),
        ("NotebookEdit", json!({"notebook_path": other}), true),
        (
            "Edit",
            json!({"file_path": format!("{STORE}/acme/[a]*.md"), "new_string": other}),
            false,
        ),
        ("LS", json!({"path": STORE}), true),
        ("LS", json!({"path": HOME}), false),
        ("Grep", json!({"pattern": "x", "path": HOME}), true),
        ("Grep", json!({"pattern": STORE}), false),
        ("Glob", json!({"pattern": "*.md", "path": HOME}), true),
        (
            "Glob",
            json!({"pattern": "*/*/*/*/*.md", "path": HOME}),
            true,
        ),
        (
            "Glob",
            json!({"pattern": format!("{STORE}/{{acme,globex}}/*.md")}),
            true,
        ),
        ("Glob", json!({"pattern": "../../**/MEMORY.md"}), true),
        (
            "Glob",
            json!({"pattern": "work/**/*.rs", "path": HOME}),
            false,
        ),
        (
            "Glob",
            json!({"pattern": "acme/*.md", "path": STORE}),
            false,
        ),
        ("Glob", json!({"pattern": "**/*.{ts,tsx}"}), false),
        ("WebSearch", json!({"path": other}), false),
        ("Read", json!([1]), false),
    ] {
        assert_eq!(
            is_refused(reaches(tool, input.clone())),
            refused,
            "{tool} {input}"
        );
    }
}

#[test]
fn symlinks_are_followed_on_both_sides_of_the_fence() {
    let links = [
        ("/home/me/work/api/notes", "/data/memroute/acme"),
        (STORE, "/data/memroute"),
    ];
    let resolve = |path: &Path| {
        links
            .iter()
            .find(|(link, _)| path == Path::new(link))
            .map(|(_, real)| real.into())
    };
    let fence = fence();
    let breach = |command| fence.first_breach(&bash(command).unwrap(), &resolve);
    for command in [
        "cat notes/../globex/a.md",
        "cat /data/memroute/globex/a.md",
        "grep -r x /data",
    ] {
        assert_eq!(breach(command), Some(Path::new(STORE)), "{command}");
    }
    assert_eq!(breach("cat notes/a.md /data/memroute/acme/b.md"), None);
}

#[test]
fn input_past_a_limit_is_refused() {
    for (command, limit) in [
        ("x".repeat(300_000), TooComplex::Length),
        ("$(".repeat(50_000), TooComplex::Substitutions),
        ("$(".repeat(1_999) + &")".repeat(1_999), TooComplex::Nesting),
        (
            "${a:-".repeat(1_999) + &"}".repeat(1_999),
            TooComplex::Nesting,
        ),
        ("{ ".repeat(50_000), TooComplex::Nesting),
        ("if a; then ".repeat(10_000), TooComplex::Nesting),
        ("coproc ".repeat(10_000), TooComplex::Nesting),
        (
            format!("[[ {}a ]]", "! a && ".repeat(10_000)),
            TooComplex::Nesting,
        ),
        ("sudo ".repeat(10_000), TooComplex::Nesting),
        ("x='eval $x'; eval $x".to_owned(), TooComplex::Nesting),
        ("( ".repeat(50_000), TooComplex::Work),
        ("case a in a|esac) ".repeat(40), TooComplex::Work),
        ("{a,b}".repeat(60), TooComplex::Work),
        (format!("x=a;{}", "x=$x$x;".repeat(60)), TooComplex::Work),
    ] {
        assert_eq!(bash(&command), Err(limit), "{}", &command[..20]);
    }
}

#[test]
fn long_commands_below_the_limits_are_read_to_their_end() {
    for start in [
        format!(
            "cat > a.sh <<'EOF'\n{}EOF\n",
            "if (( ${a} )); then $(b [ {\n".repeat(900)
        ),
        format!(
            "git commit -m \"$(cat <<'EOF'\n{}EOF\n)\"\n",
            "It's (not [closed\n".repeat(500)
        ),
        "if a; then echo for a while; fi; case a in a) b;; esac; [[ a && ! b ]]; (c)\n".repeat(200),
        format!("echo {}\n", "a[".repeat(500)),
        "echo 99999999999999999999> a.txt\n".to_owned(),
    ] {
        assert!(!is_refused(bash(&start)), "{}", &start[..20]);
        assert!(
            is_refused(bash(&format!("{start}cat STORE/globex/a.md"))),
            "{}",
            &start[..20]
        );
    }
}

#[test]
fn a_broken_here_document_tag_gets_an_answer() {
    for end in [
        "<<'' ",
        "<<-\r ",
        "<<'' \\",
        "<<'' <<",
        "$(<<'' ",
        "<<-$('')$[",
    ] {
        assert!(is_refused(bash(&format!("ls STORE; cat {end}"))), "{end}");
    }
}

#[test]
fn mangled_commands_give_an_answer_and_only_absolute_paths() {
    let samples: Vec<Vec<char>> = commands(REFUSED)
        .chain(commands(ALLOWED))
        .map(|command| command.chars().collect())
        .collect();
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..5_000 {
        let mut command = String::new();
        for _ in 0..rng.usize(1..8) {
            let sample = &samples[rng.usize(..samples.len())];
            command.extend(
                sample
                    .iter()
                    .skip(rng.usize(..sample.len()))
                    .take(rng.usize(1..30)),
            );
        }
        for reach in bash(&command).unwrap_or_default() {
            assert!(reach.path.has_root(), "{command:?}: {reach:?}");
        }
    }
}
