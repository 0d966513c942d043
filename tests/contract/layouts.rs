//! Holds the real Claude Code to the table of layouts.

use crate::claude::{self, Claude};
use crate::releases;
use crate::support::layouts;

#[test]
fn claude_code_agrees_with_every_layout() {
    let mut table = layouts::all();
    if !claude::sees_scratch_managed_settings() {
        table.retain(|layout| !layout.has_managed_settings());
    }
    let releases = releases::all();
    let versions: Vec<_> = releases.iter().map(|release| &*release.version).collect();
    layouts::check(&table, &versions, |machine, version, start| {
        let release = releases.iter().find(|release| release.version == version).unwrap();
        let _claude = Claude::install(machine, release);
        claude::memory_dir(start("claude"))
    });
}
