//! Three versions of a file, separated by NULs: the sides are equal, and what one adds is not lost.
#![no_main]

use memroute::notes::INDEX_FILE;
use memroute::notes::merge::{Files, folder};

const FACT: &str = "a fact that only one side has";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if String::from_utf8_lossy(input).contains(FACT) {
        return;
    }
    let mut texts = input.splitn(3, |&byte| byte == 0);
    let [base, mut ours, theirs] = [(); 3].map(|()| texts.next().unwrap_or_default().to_vec());
    ours.extend(format!("\n{FACT}\n").bytes());

    for path in [INDEX_FILE, "a.md", "a.txt"] {
        let [base, mut ours, theirs] =
            [&base, &ours, &theirs].map(|text| Files::from([(path.to_owned(), text.clone())]));
        ours.insert("new.md".to_owned(), b"new".to_vec());
        let merged = folder(&base, &ours, &theirs, []);
        assert_eq!(merged, folder(&base, &theirs, &ours, []));
        assert_eq!(merged.files["new.md"], b"new");
        assert!(
            merged
                .files
                .values()
                .any(|text| String::from_utf8_lossy(text).contains(FACT))
        );
    }
});
