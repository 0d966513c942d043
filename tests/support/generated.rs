use std::path::Path;

/// Asserts that a committed file holds `content`, or under `MEMROUTE_UPDATE=1` writes it.
#[track_caller]
pub fn assert_current(file: &str, content: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("MEMROUTE_UPDATE").is_some() {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap_or_default();
    assert!(
        committed == content,
        "{file} is out of date: run `MEMROUTE_UPDATE=1 cargo test`"
    );
}
