//! What a remote may send besides notes: a URL, a path and a `.gitmodules`, separated by NULs.

#![no_main]

use std::path::{Component, Path};

use libfuzzer_sys::fuzz_target;
use memroute::git::RemoteUrl;
use memroute::store::{ClientEntry, Manifest, is_note_path};
use memroute::sync::gitmodules::{ModuleEntry, updated};

fuzz_target!(|input: &str| {
    let mut texts = input.splitn(3, '\0');
    let [url, path, gitmodules] = [(); 3].map(|()| texts.next().unwrap_or_default());

    if is_note_path(path) {
        let is_harmless =
            |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
        assert!(Path::new(path).components().all(is_harmless));
    }
    if let Ok(parsed) = RemoteUrl::parse(url) {
        let public = parsed.to_string();
        assert!(!public.starts_with('-') && !public.contains(char::is_control));
        assert_eq!(RemoteUrl::public(&public), public);
    }

    let entry = ClientEntry {
        remote: Some(url.into()),
        ..ClientEntry::named("acme".parse().unwrap())
    };
    let manifest = Manifest {
        clients: [("acme".parse().unwrap(), entry)].into(),
        ..Manifest::default()
    };
    let [with, without] = [|| ModuleEntry::FromManifest, || ModuleEntry::Absent]
        .map(|section| move |text: &str, manifest| updated(text, manifest, |_| section()));
    let added = with(gitmodules, &manifest);
    assert_eq!(with(&added, &manifest), added);
    assert_eq!(without(&added, &manifest), without(gitmodules, &manifest));
});
