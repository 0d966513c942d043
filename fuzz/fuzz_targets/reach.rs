//! Any text as a command, a path or a pattern gets an answer, and every reach is absolute.
#![no_main]

use std::path::Path;

use memroute::hooks::reach::{Fence, of_tool_call};

libfuzzer_sys::fuzz_target!(
    // The default hook aborts on the tokenizer's panics, which the library catches. One that is not
    // caught still counts as a crash.
    init: drop(std::panic::take_hook()),
    |text: &str| {
        let fence = Fence { closed: vec!["/h/.s".into()], open: vec!["/h/.s/a".into()] };
        let input = serde_json::json!({ "command": text, "pattern": text });
        let read = serde_json::json!({ "file_path": text });
        for (tool, input) in [("Bash", &input), ("Glob", &input), ("Read", &read)] {
            let reaches = of_tool_call(tool, input, Path::new("/h/w"), Path::new("/h"), &|_| None).unwrap_or_default();
            assert!(reaches.iter().all(|reach| reach.path.has_root()));
            let by_spelling = reaches.iter().find_map(|reach| fence.breach(reach));
            assert_eq!(fence.first_breach(&reaches, &|_| None), by_spelling);
        }
    }
);
