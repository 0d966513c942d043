//! Claude Code's sandbox, as far as the guards need to know it.

use std::path::Path;

use super::Call;
use crate::claude::{Config, Surroundings, Version};

/// Before this version, the sandbox on Linux replaces each deny rule with the paths that it matches,
/// and describes those paths to the model in every request.
const KEEPS_MATCHES_PRIVATE_SINCE: Version = Version(2, 1, 290);

/// Whether the settings turn the sandbox on for a Claude Code that was started in `start`.
pub(super) fn is_on(config: &Config, start: &Path) -> bool {
    let surroundings = Surroundings::observe(config.clone());
    let layers = surroundings.at(start);
    let value = layers
        .strongest_first()
        .into_iter()
        .find_map(|layer| layer.get("/sandbox/enabled")?.as_bool());
    value == Some(true)
}

/// Why no prompt may be sent, if the sandbox would put the other clients' names into the request.
pub(super) fn check_prompt(call: &Call) -> Option<String> {
    let version = Version::running().filter(|version| *version < KEEPS_MATCHES_PRIVATE_SINCE)?;
    let own = call.ownership.apparent_client()?;
    let would_send_names = cfg!(target_os = "linux")
        && call
            .store
            .manifest
            .clients
            .keys()
            .any(|client| client != own)
        && is_on(&Config::current().ok()?, &call.start);
    would_send_names.then(|| {
        format!(
            "the prompt was not sent, because with its sandbox on, Claude Code {version} puts the \
             names of your other clients into every request. Run `claude update` to get \
             {KEEPS_MATCHES_PRIVATE_SINCE} or later, or turn the sandbox off with /sandbox."
        )
    })
}
