//! Asks the resolver whether a checkout's own settings keep memory from its client's folder.

use std::path::PathBuf;

use super::CheckoutFacts;
use crate::claude::{Key, Layer, Settings};
use crate::store::Client;

/// Where memory goes instead, because of the settings in the repo.
pub enum Diversion {
    MemoryOff {
        layer: Box<Layer>,
        key: Key,
    },
    ToFolder {
        layer: Box<Layer>,
        key: Key,
        folder: PathBuf,
    },
    ToDefaultFolder,
}

impl CheckoutFacts<'_> {
    /// Returns the first diversion under any config folder and target version. Settings outside
    /// the repo are left out, because they are reported once for the machine.
    pub(super) fn find_diversion(&self, client: &Client) -> Option<Diversion> {
        for (_, layers) in self.layers_by_account() {
            for version in self.context.targets.versions() {
                let resolution = layers.resolve(version);
                if resolution.leads_to(&client.folder) {
                    continue;
                }
                let Some(winner) = resolution.winner() else {
                    // The route may be in the file that could not be read.
                    if layers
                        .own
                        .iter()
                        .any(|layer| matches!(layer.settings, Settings::Unreadable(_)))
                    {
                        continue;
                    }
                    return Some(Diversion::ToDefaultFolder);
                };
                if winner.layer.scope.is_in_repo() {
                    let layer = Box::new(winner.layer.clone());
                    let key = winner.key;
                    return Some(match resolution.folder {
                        Some(folder) => Diversion::ToFolder { layer, key, folder },
                        None => Diversion::MemoryOff { layer, key },
                    });
                }
            }
        }
        None
    }
}
