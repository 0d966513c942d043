//! Settings files as people save them.

use super::*;

pub fn all() -> Vec<Layout> {
    [loaded(), dropped()].into_iter().flatten().collect()
}

/// A route to `~/a`, followed by more members.
fn route_and(members: &str) -> String {
    format!(
        r#"{{"env": {{"{OVERRIDE}": "$HOME/a"}}, "autoMemoryDirectory": "$HOME/a", {members}}}"#
    )
}

fn encoded(name: &str, encode: fn(&str) -> Vec<u8>) -> Layout {
    layout(format!("a route in {name}")).with(move |machine| {
        let text = route(&machine.text_path("a")).to_string();
        machine.write(format!("app/{LOCAL}"), encode(&text))
    })
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn loaded() -> Vec<Layout> {
    let beside =
        |members: &str| layout(format!("a route beside {members}")).local(route_and(members));
    let routed = [
        encoded("UTF-8 with a BOM", |text| format!("\u{feff}{text}").into()),
        encoded("UTF-16LE with a BOM", |text| {
            utf16(&format!("\u{feff}{text}"), u16::to_le_bytes)
        }),
        encoded("Latin-1", |text| {
            [b"{\"note\": \"caf\xe9\",", &text.as_bytes()[1..]].concat()
        }),
        layout("a route with tabs and CRLF").local(
            format!("{:#}\n", route("$HOME/a"))
                .replace("  ", "\t")
                .replace('\n', "\r\n"),
        ),
        layout("a route behind a link")
            .file("shared.json", route("$HOME/a"))
            .with(|machine| machine.symlink("shared.json", format!("app/{LOCAL}"))),
        layout("a route whose keys come twice").local(
            route_and(r#""x": 1"#)
                .replace(r#""x": 1}"#, &route("$HOME/a").to_string()[1..])
                .replacen("$HOME/a", "$HOME/b", 2),
        ),
        layout("a route with odd values in env").local(merged(
            route("$HOME/a"),
            json!({ "env": { "A": 1, "B": true, "C": [], "D": {} } }),
        )),
        layout("an empty local over user")
            .local("")
            .user(setting("$HOME/a")),
        layout("a route over a broken user")
            .local(route("$HOME/a"))
            .user("{"),
        layout("a route over a broken project")
            .local(route("$HOME/a"))
            .project("{"),
        beside(r#""unknownKey": [1, null]"#),
        beside(r#""permissions": {"allow": ["Read(", 7, "Bash(ls)"]}"#),
        beside(r#""hooks": {"NoSuchEvent": [1], "Stop": 1}"#),
        beside(r#""model": 1, "model": "opus""#),
    ];
    routed.map(|layout| layout.gives(folder("a"))).into()
}

fn dropped() -> Vec<Layout> {
    let beside =
        |members: &str| layout(format!("a route beside {members:?}")).local(route_and(members));
    vec![
        encoded("UTF-16BE with a BOM", |text| {
            utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)
        }),
        encoded("UTF-16LE with no BOM", |text| utf16(text, u16::to_le_bytes)),
        beside("\"x\": 1 // why\n"),
        beside("\"x\": 1 /* why */"),
        beside("\"x\": 1,"),
        beside("\"x\": 'y'"),
        beside("\"x\": \"a\tb\""),
        beside(r#""model": 1"#),
        beside(r#""hooks": {"PreToolUse": [{"hooks": [{"type": "command"}]}]}"#),
        beside(r#""hooks": {"Stop": [{"hooks": [{"type": "command"}]}]}"#).since(257, folder("a")),
        beside(r#""model": null"#),
        beside(r#""permissions": {"allow": "Read"}"#),
        beside(r#""permissions": {"defaultMode": "nope"}"#),
        beside(r#""autoMemoryEnabled": "false""#),
        layout("a route with text after it").local(format!("{} x", route("$HOME/a"))),
        layout("a route inside a list").local(json!([route("$HOME/a")])),
        layout("a local that is a folder").file(&format!("app/{LOCAL}/x"), ""),
        layout("a local that is a link to nothing")
            .with(|machine| machine.symlink("gone.json", format!("app/{LOCAL}"))),
        layout("a .claude that is a file").file("app/.claude", ""),
        layout("a dropped local over user")
            .local(route_and(""))
            .user(setting("$HOME/b"))
            .gives(folder("b")),
        layout("a key of the wrong type in user")
            .user(merged(route("$HOME/b"), json!({ "model": 1 }))),
    ]
}
