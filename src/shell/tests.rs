use super::*;

const HOME: &str = "/home/me";
const STORE: &str = "/home/me/.local/share/memroute";
const PROJECTS: &str = "/home/me/.claude/projects";

fn environment() -> Environment<'static> {
    Environment {
        cwd: Path::new("/home/me/work/api"),
        home: Path::new(HOME),
        variable: &|name| (name == "XDG_DATA_HOME").then(|| format!("{HOME}/.local/share")),
    }
}

fn bash(command: &str) -> Result<Vec<Reach>> {
    environment().bash(&command.replace("STORE", STORE))
}

/// Whether any reach gets into the store or the projects, outside the part that is acme's.
fn reaches_others(reaches: Result<Vec<Reach>>) -> bool {
    let places = [(STORE, "acme"), (PROJECTS, "-home-me-work-api")];
    reaches.unwrap().into_iter().any(|mut reach| {
        reach.path = crate::fs::path::tidy(&reach.path);
        places
            .iter()
            .any(|(folder, own)| match reach.overlap(Path::new(folder)) {
                Some(Overlap::Inside(rest)) => {
                    !rest.starts_with(own) || reach.extent == Extent::Repository
                }
                overlap => overlap.is_some(),
            })
    })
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
fn commands_that_reach_another_client_are_seen() {
    let missed: Vec<_> = commands(REFUSED)
        .filter(|command| !reaches_others(bash(command)))
        .collect();
    assert_eq!(missed, [""; 0]);
}

#[test]
fn ordinary_commands_are_not_hindered() {
    let hindered: Vec<_> = commands(ALLOWED)
        .filter(|command| reaches_others(bash(command)))
        .collect();
    assert_eq!(hindered, [""; 0]);
}

#[test]
fn a_glob_reaches_what_its_pattern_can_match() {
    for (folder, pattern, expected) in [
        ("~", "*.md", true),
        (HOME, "*/*/*/*/*.md", true),
        (".", "~/.local/share/memroute/{acme,globex}/*.md", true),
        (".", "../../**/MEMORY.md", true),
        (HOME, "work/**/*.rs", false),
        (STORE, "acme/*.md", false),
        (".", "**/*.{ts,tsx}", false),
    ] {
        let reaches = environment().glob(folder, pattern);
        assert_eq!(reaches_others(reaches), expected, "{folder} {pattern}");
    }
}

#[test]
fn a_search_from_above_differs_from_naming_the_folder() {
    let overlap = |command| bash(command).unwrap()[0].overlap(Path::new(STORE));
    assert_eq!(overlap("find ~"), Some(Overlap::FromAbove));
    assert_eq!(
        overlap("cat STORE/a/b"),
        Some(Overlap::Inside("a/b".into()))
    );
    assert_eq!(overlap("ls ~"), None);
}

#[test]
fn powershell_is_followed_too() {
    for (script, expected) in [
        (r"Get-Content ~\.local\share\memroute\globex\a.md", true),
        (
            r#"gc -Path "$env:USERPROFILE\.claude\projects\x\a.jsonl""#,
            true,
        ),
        (
            r"Get-ChildItem $HOME -Recurse -Filter *.md | Select-String x",
            true,
        ),
        (r"Set-Location ~; gci -rec", true),
        (r"$d = '~/.local/share'; cat $d/memroute/*/a.md", true),
        (
            r"if ($true) { Select-String x ${env:XDG_DATA_HOME}\memroute\b\* }",
            true,
        ),
        (r"Get-Content (Join-Path $HOME '.claude\projects\x')", true),
        (r"'x' > ~/.local/share/memroute/globex/a.md", true),
        (r"rg x $HOME", true),
        (r"$d='~/.local/share'; gci -Path:$d -Recurse:$true", true),
        (r"gci ~\*.md -Recurse", true),
        ("git commit -m @'\nIt's done\n'@; gci ~ -r", true),
        (r#"ssh me@"host" ls; gci ~ -r"#, true),
        (r"iex 'gci ~ -r'", true),
        (r"cmd /c dir /s /b $HOME", true),
        (r"findstr /si token $HOME\*.md", true),
        ("git commit -m @'\ngci ~ -r\n'@", false),
        (r"gci *.md -Recurse", false),
        (r"Get-ChildItem ~ -Force", false),
        (
            r"Get-ChildItem -Recurse src | Where-Object { $_.Length -gt 1 }",
            false,
        ),
        (r"Write-Output '~\.claude\projects' # gci -r ~", false),
        (r"Copy-Item -Recurse dist -Destination ~", false),
        (r"Get-Content ~\.local\share\memroute\acme\MEMORY.md", false),
    ] {
        assert_eq!(
            reaches_others(environment().powershell(script)),
            expected,
            "{script}"
        );
    }
}

#[test]
fn the_shells_of_windows_are_followed_from_bash() {
    for (command, expected) in [
        (r#"powershell -Command "gc STORE\globex\a.md""#, true),
        (r"pwsh -NoProfile -ep Bypass -c 'gci $HOME -r'", true),
        (r"PowerShell.exe gci '~' -Recurse", true),
        (r"pwsh -wd ~ -c 'gci -Recurse'", true),
        (r"echo 'gci ~ -Recurse' | powershell -Command -", true),
        (r"cmd /c 'type %USERPROFILE%\.claude\projects\x\a'", true),
        (r"cmd //c dir //s //b ~", true),
        (r"cmd.exe /d /C 'cd /d %userprofile% && dir /S/B'", true),
        (r"cmd /c 'dir /s %USERPROFILE%\MEMORY.md'", true),
        (r#"cmd /c 'findstr /s /c:"a b" %XDG_DATA_HOME%\*'"#, true),
        (r"cmd /c 'echo it^&s > STORE\globex\a.md'", true),
        (r"cmd /c 'more < STORE\globex\a.md'", true),
        (r"cmd /c powershell -c gci '~' -r", true),
        (r"robocopy ~ backup /mir", true),
        (r"powershell -Command 'gci -Recurse src'", false),
        (r"powershell -c 'cd ~'; grep -r x .", false),
        (r"pwsh -File build.ps1 -Verbose", false),
        (r"cmd /c 'dir /b %USERPROFILE%'", false),
        (r"cmd /c 'dir /s /b *.rs & echo STORE'", false),
        (r"cmd /c 'findstr /r STORE src\*.rs'", false),
        (r"cmd /c 'type STORE\acme\MEMORY.md'", false),
        (r"xcopy dist ~ /e", false),
    ] {
        assert_eq!(reaches_others(bash(command)), expected, "{command}");
    }
}

#[cfg(windows)]
#[test]
fn every_spelling_of_a_windows_path_is_seen() {
    let environment = Environment {
        cwd: Path::new(r"C:\Users\me\api"),
        home: Path::new(r"C:\Users\me"),
        variable: &|name| (name == "LOCALAPPDATA").then(|| r"C:\Users\me\AppData\Local".into()),
    };
    let store = Path::new(r"C:\Users\me\AppData\Local\memroute");
    let is_reached = |reaches: Result<Vec<Reach>>| {
        reaches.unwrap().into_iter().any(|mut reach| {
            reach.path = crate::fs::path::tidy(&reach.path);
            reach.overlap(store).is_some()
        })
    };
    for command in [
        "find /c -name MEMORY.md",
        "cat /c/users/me/appdata/local/memroute/store/*/a.md",
        r"cat 'c:\Users\me\AppData\Local\memroute\a'",
        r#"ls "$LOCALAPPDATA"/memroute"#,
        r"cmd //c 'type %LocalAppData%\memroute\a'",
    ] {
        assert!(is_reached(environment.bash(command)), "{command}");
    }
    for pattern in [r"C:\Users\me\**\*.md", r"..\AppData\*\memroute\*", r"~\**"] {
        assert!(is_reached(environment.glob(".", pattern)), "{pattern}");
    }
    assert!(!is_reached(environment.bash("find /d")));
    assert!(!is_reached(environment.glob(".", r"src\**\*.rs")));
}

#[test]
fn input_past_a_limit_reaches_others() {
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
        ("cmd /c ".repeat(100), TooComplex::Nesting),
        ("pwsh ".repeat(100), TooComplex::Nesting),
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
        assert!(!reaches_others(bash(&start)), "{}", &start[..20]);
        assert!(
            reaches_others(bash(&format!("{start}cat STORE/globex/a.md"))),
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
        assert!(
            reaches_others(bash(&format!("ls STORE; cat {end}"))),
            "{end}"
        );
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
        let all = [
            bash(&command),
            bash(&format!("cmd /c {command}")),
            environment().powershell(&command),
        ];
        for reach in all.into_iter().flatten().flatten() {
            assert!(reach.path.has_root(), "{command:?}: {reach:?}");
        }
    }
}
