//! Times every command and hook of the release binary, beside its peers, and prints Markdown.
//!
//! `cargo bench -- WORD` runs only the sections whose name holds WORD.

#![allow(clippy::print_stdout, reason = "the figures are the result")]

#[cfg(unix)]
#[path = "../../tests/support/mod.rs"]
mod support;

#[cfg(unix)]
mod sections;

fn main() {
    #[cfg(unix)]
    for (name, section) in sections::ALL {
        let mut words = std::env::args()
            .skip(1)
            .filter(|word| !word.starts_with('-'))
            .peekable();
        if words.peek().is_none() || words.any(|word| name.contains(&word)) {
            println!("\n### {name}\n");
            section();
        }
    }
}
