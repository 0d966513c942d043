//! Short texts from users and remotes: names, URLs, patterns, versions and the manifest.

#![no_main]

use std::path::{Component, Path};

use libfuzzer_sys::fuzz_target;
use memroute::claude::{Config, Version, rules};
use memroute::git::{Identity, without_credentials};
use memroute::store::{ClientId, ClientName, Manifest, Pattern};
use memroute::text::{is_disruptive, printable};

fuzz_target!(|text: &str| {
    let root = Path::new("/nowhere");
    if let Ok(id) = text.parse::<ClientId>() {
        assert!(matches!(
            Path::new(id.as_str()).components().collect::<Vec<_>>()[..],
            [Component::Normal(_)]
        ));
        assert!(!rules::all_but(root, id.as_str(), ["acme"]).is_empty());
    }
    if let Ok(name) = text.parse::<ClientName>() {
        assert_eq!(name.as_str().parse::<ClientName>().unwrap(), name);
    }
    if let Ok(manifest) = Manifest::parse(root, text.as_bytes()) {
        assert_eq!(
            Manifest::merge(&Manifest::default(), &manifest, &manifest),
            manifest
        );
    }
    assert!(!printable(&without_credentials(text)).contains(is_disruptive));
    let _ = (
        Identity::of_url(text),
        Pattern::parse(text, root, root),
        Version::find(text),
        Config::slug(Path::new(text)),
    );
});
