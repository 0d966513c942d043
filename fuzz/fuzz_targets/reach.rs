//! Any text as a command, a path or a pattern gets an answer, and every reach is absolute.
#![no_main]

use std::path::Path;

use memroute::shell::{Environment, Extent};

libfuzzer_sys::fuzz_target!(
    // The default hook aborts on the tokenizer's panics, which the library catches. One that is not
    // caught still counts as a crash.
    init: drop(std::panic::take_hook()),
    |text: &str| {
        let shell = Environment { cwd: Path::new("/h/w"), home: Path::new("/h"), variable: &|_| None };
        let answers = [shell.bash(text), shell.powershell(text), shell.glob(".", text), shell.path(text, Extent::Tree)];
        for reach in answers.into_iter().flatten().flatten() {
            assert!(reach.path.has_root());
            reach.overlap(Path::new("/h/.s"));
        }
    }
);
