//! One checkout under examination, with each of its files read once.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;

use super::git;
use crate::claude::{Layer, Layers, Scope};
use crate::doctor::context::Context;
use crate::doctor::finding::Remedy;
use crate::doctor::fix::Edit;
use crate::doctor::standing::Standing;
use crate::doctor::{Advice, Check, Concern, Finding, Fix};
use crate::error::Result;
use crate::fs::path::{argument, home, show};
use crate::route::{Checkout, destinations, is_memroutes};
use crate::store::assignment::{Assignment, Exclusion};
use crate::store::{Client, ClientName};

pub struct Subject<'a> {
    pub cx: &'a Context,
    pub checkout: &'a Checkout,
    pub layers: Layers<'a>,
    pub standing: Standing,
    /// The folders that the keys of its local file are meant to name.
    pub folders: Vec<PathBuf>,
    /// Why no route can be written here. It takes git to say, so only a finding asks.
    obstacle: OnceCell<Option<Vec<Advice>>>,
}

fn local<'a>(layers: &'a Layers) -> &'a Layer {
    layers
        .own
        .iter()
        .find(|layer| layer.scope == Scope::Local)
        .expect("every folder has a local layer")
}

pub fn settings(layer: &Layer) -> &Value {
    layer
        .settings
        .document()
        .map_or(&Value::Null, |document| document.value())
}

/// A finding at the value of a JSON pointer in a layer's file, or at the file if it lacks the value.
pub fn finding_in(
    layer: &Layer,
    pointer: &str,
    check: &'static Check,
    concern: Concern,
) -> Finding {
    let finding = check.at(concern, layer.file.as_deref().unwrap_or(Path::new("")));
    match layer
        .settings
        .document()
        .filter(|it| !pointer.is_empty() && it.value().pointer(pointer).is_some())
    {
        Some(document) => finding.on_line(document.position(pointer).line),
        None => finding,
    }
}

impl<'a> Subject<'a> {
    pub fn observe(cx: &'a Context, checkout: &'a Checkout) -> Result<Self> {
        let layers = cx.accounts[0].surroundings.at(&checkout.root);
        let own = settings(local(&layers));
        let (standing, folders) = (Standing::of(cx, checkout, own)?, destinations(own));
        Ok(Self {
            cx,
            checkout,
            layers,
            standing,
            folders,
            obstacle: OnceCell::new(),
        })
    }

    pub fn local(&self) -> &Layer {
        local(&self.layers)
    }

    pub fn settings(&self) -> &Value {
        settings(self.local())
    }

    /// The layers that lie in this very checkout. The main checkout's is judged there.
    pub fn own_layers(&self) -> impl Iterator<Item = &Layer> {
        // In the home folder, the project's file is the user's, under whichever account.
        let is_home = home().is_ok_and(|home| home == self.checkout.root);
        self.layers
            .own
            .iter()
            .filter(move |it| it.scope == Scope::Local || (it.scope == Scope::Project && !is_home))
    }

    pub fn is_assigned(&self) -> bool {
        matches!(
            self.standing,
            Standing::Assigned(..) | Standing::Inherited(_)
        )
    }

    pub fn concern(&self) -> Concern {
        self.standing.likely().into()
    }

    pub fn at_root(&self, check: &'static Check) -> Finding {
        check.at(self.concern(), &self.checkout.root)
    }

    /// A finding in the local file, with the remedy for whatever is wrong with the route.
    pub fn in_route(&self, check: &'static Check, pointer: &str) -> Finding {
        finding_in(self.local(), pointer, check, self.concern()).mended_by(self.remedy())
    }

    /// Writing the route, where it is certain whose; and otherwise leaving that to the user.
    pub fn remedy(&self) -> Remedy {
        match self.standing.client() {
            Some(client) => self.route_to(client),
            None => self.offer(self.suggestion()),
        }
    }

    pub fn route_to(&self, client: &Client) -> Remedy {
        let fix = Fix::safe(Edit::Route(self.checkout.clone(), client.clone()));
        self.unless_obstructed(match &self.standing {
            Standing::Moved(_, before) => fix.after(self.carry(before)).into(),
            _ => fix.into(),
        })
    }

    fn offer(&self, name: Option<ClientName>) -> Remedy {
        let (root, word) = (
            &self.checkout.root,
            name.as_ref().map_or("CLIENT".into(), ClientName::argument),
        );
        let ask = |name: ClientName| {
            Fix::offered(
                format!("Assign {} to {name}?", show(root)),
                Edit::Assign(self.checkout.clone(), name),
            )
        };
        let advice = vec![Advice::Run(format!(
            "memroute assign {word} {}",
            argument(root)
        ))];
        self.unless_obstructed(Remedy {
            fix: name.map(ask),
            advice,
        })
    }

    fn unless_obstructed(&self, remedy: Remedy) -> Remedy {
        match self.obstacle.get_or_init(|| git::obstacle(self)) {
            Some(advice) => Remedy {
                fix: None,
                advice: advice.clone(),
            },
            None => remedy,
        }
    }

    /// The client that the user most likely means.
    fn suggestion(&self) -> Option<ClientName> {
        let store = &self.cx.store;
        if let Some(client) = self.standing.likely().and_then(|id| store.client(id)) {
            return Some(client.name);
        }
        // A route that memroute wrote may have been copied, and so says nothing.
        let is_hand_made = matches!(
            self.standing,
            Standing::HandMade { .. } | Standing::Doubtful { .. }
        );
        let folder = self
            .folders
            .first()
            .filter(|_| is_hand_made && !is_memroutes(self.settings()))?;
        let namesake = store
            .clients()
            .find(|client| client.is_namesake_of(folder))
            .map(|client| client.name);
        namesake.or_else(|| Client::name_in(folder)?.parse().ok())
    }

    /// The record from before a move, for the new path. Older notes at this path may be anyone's.
    fn carry(&self, before: &Assignment) -> Edit {
        let root = &self.checkout.root;
        let follow = |it: Exclusion| match it.file.strip_prefix(&before.checkout) {
            Ok(rest) => Exclusion {
                file: root.join(rest),
                ..it
            },
            Err(_) => it,
        };
        let exclusion = before.exclusion.clone().map(follow);
        let after = Assignment {
            checkout: root.clone(),
            since: Timestamp::now(),
            exclusion,
            ..before.clone()
        };
        Edit::Carry(before.checkout.clone(), after.into())
    }
}
