//! The rules that say which client a checkout belongs to. [`crate::owner`] applies them.
//!
//! A rule is kept in the manifest, and so syncs, unless it names a path outside the home folder.

use super::{Client, Pattern, Store};
use crate::error::{Error, Result};
use crate::fs::path::home;
use crate::plan::{Action, Plan};

impl Store {
    /// The manifest's rules and this laptop's own.
    pub fn rules(&self) -> Vec<(Client, Pattern)> {
        let mut rules = Vec::new();
        for client in self.clients() {
            let synced = &self.manifest.clients[&client.id].rules;
            let local = self.preferences.rules.get(&client.id).into_iter().flatten();
            for pattern in synced.iter().chain(local) {
                rules.push((client.clone(), pattern.clone()));
            }
        }
        rules
    }

    /// Plans a new rule. Returns false if the client has it already.
    pub fn add_rule(
        &mut self,
        client: &Client,
        pattern: &Pattern,
        plan: &mut Plan,
    ) -> Result<bool> {
        let home = home()?;
        let rules = self.rules();
        if let Some((owner, _)) = rules.iter().find(|(_, known)| known.is_same(pattern, home)) {
            if owner == client {
                return Ok(false);
            }
            return Err(
                Error::new(format!("another client has the rule {pattern}")).hint(format!(
                    "first run `memroute rule remove {}`",
                    pattern.argument()
                )),
            );
        }
        match self.manifest.clients.get_mut(&client.id) {
            Some(entry) if pattern.is_portable() => {
                entry.rules.insert(pattern.clone());
            }
            _ => {
                let local = self.preferences.rules.entry(client.id.clone()).or_default();
                local.insert(pattern.clone());
                self.save_preferences(plan)?;
                plan.remark(
                    "this rule does not sync, because its path is outside your home folder",
                );
            }
        }
        plan.step(
            Action::Add,
            format!("the rule {pattern} for {}", client.name),
        );
        self.save(plan)?;
        Ok(true)
    }

    /// Plans removing the rule that is shown as `text`, or that `text` was parsed to. A rule from
    /// another laptop may not parse, and must be removable all the same.
    pub fn remove_rule(
        &mut self,
        text: &str,
        parsed: Option<&Pattern>,
        plan: &mut Plan,
    ) -> Result<()> {
        let mut rules = self.rules();
        let is_exact = |pattern: &Pattern| parsed == Some(pattern) || pattern.to_string() == text;
        // Two rules that are one here may be two on another laptop, so the exact one comes first.
        if rules.iter().any(|(_, pattern)| is_exact(pattern)) {
            rules.retain(|(_, pattern)| is_exact(pattern));
        } else {
            let home = home()?;
            rules.retain(|(_, pattern)| parsed.is_some_and(|parsed| parsed.is_same(pattern, home)));
        }
        if rules.is_empty() {
            return Err(Error::new(format!("there is no rule {text}"))
                .hint("`memroute rule list` shows them all"));
        }
        for (client, pattern) in rules {
            if let Some(entry) = self.manifest.clients.get_mut(&client.id) {
                entry.rules.remove(&pattern);
            }
            if let Some(local) = self.preferences.rules.get_mut(&client.id)
                && local.remove(&pattern)
            {
                self.preferences.rules.retain(|_, rules| !rules.is_empty());
                self.save_preferences(plan)?;
            }
            plan.step(
                Action::Remove,
                format!("the rule {pattern} of {}", client.name),
            );
        }
        self.save(plan)
    }
}
