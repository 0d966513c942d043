//! A settings file: whatever loads can take an entry, and gives the same settings back without it.

#![no_main]

use std::path::Path;

use libfuzzer_sys::fuzz_target;
use memroute::claude::{NEWEST_TESTED, Settings};
use memroute::plan::SettingsEdit;
use memroute::route::hook_entry::{self, GUARDS};

fuzz_target!(|bytes: &[u8]| {
    let file = Path::new("/nowhere/settings.json");
    let Ok(document) = Settings::editable(file, Some(bytes)) else {
        return;
    };
    Settings::strict(bytes).flaw(NEWEST_TESTED);
    let mut edit = SettingsEdit::new(file, Some(bytes.to_vec()), document, None);
    let Ok(Some(edited)) = hook_entry::settle(&mut edit, &GUARDS).and_then(|()| edit.render())
    else {
        return;
    };
    let document = Settings::editable(file, Some(&edited)).unwrap();
    assert_eq!(document.value(), edit.value());
    assert!(hook_entry::are_settled(document.value(), &GUARDS));
});
