//! Questions about settings files that apply both to a checkout's files and to the machine's.

use json_patch::jsonptr::PointerBuf;

use crate::claude::{Layer, Scope, Settings};
use crate::doctor::context::AuditContext;
use crate::doctor::fix::{Edit, Fix, Offer};
use crate::doctor::violation::{Advice, Remedy};
use crate::fs::json::Flaw;

/// Returns why one of the target versions of Claude Code ignores the whole file.
pub fn dropped_because(context: &AuditContext, layer: &Layer) -> Option<Flaw> {
    let mut versions = context.targets.versions().into_iter();
    versions.find_map(|version| layer.flaw(version))
}

/// Returns whether memroute can read the file, and Claude Code loads it.
pub fn is_usable(context: &AuditContext, layer: &Layer) -> bool {
    !matches!(layer.settings, Settings::Unreadable(_)) && dropped_because(context, layer).is_none()
}

/// Returns the remedy that takes a key out of a file which memroute does not edit unasked.
pub fn key_removal(layer: &Layer, pointer: &str) -> Remedy {
    let advice = if layer.scope == Scope::Managed {
        "ask whoever manages this machine to remove the key"
    } else {
        "remove the key; to route a checkout, run `memroute assign`"
    };
    let mut remedy = Remedy {
        fix: None,
        advice: vec![Advice::Do(advice.into())],
    };
    if !matches!(layer.scope, Scope::Global | Scope::Managed)
        && let Some(file) = &layer.file
        && let Ok(key) = PointerBuf::parse(pointer)
    {
        let offer = Offer::RemoveKey {
            file: file.clone(),
            key: key.clone(),
        };
        remedy.fix = Some(Fix::offered(offer, Edit::RemoveKey(file.clone(), key)));
    }
    remedy
}
