//! The prompt guard: nothing is sent unless this Claude Code holds the memory and the conversation
//! of the checkout's client, and of nobody else, and uses that client's login.
//!
//! When memroute cannot read its own state, the guard works from the route alone.

use std::path::Path;

use super::protocol::Input;
use super::window::{self, RouteHook, Window};
use super::{Call, Reply, container, conversation, login, sandbox, tool};
use crate::claude::Config;
use crate::error::{Error, Result};
use crate::fs::path::{real, show};
use crate::fs::spelling::{is_within, same};
use crate::owner::{Checkout, Ownership, local_route};
use crate::store::{Client, ClientId, MANIFEST_FILE, State};

const NOT_SENT: &str = "the prompt was not sent";
const OTHER_CONVERSATION: &str = "the prompt was not sent, because this conversation began under \
    another client and holds their notes. Start a new conversation.";
const ROUTE_NOT_LOADED: &str = "the prompt was not sent, because Claude Code did not load this \
    checkout's .claude/settings.local.json, so its route did not take effect. Run /doctor to see \
    what it says about that file, or start it with `memroute run`.";

pub(super) fn guard(call: &Call) -> Result<Reply> {
    // Taking a route out does not unload what it loaded, so a record counts in any folder.
    let window = match window::recorded(&call.state, call.input, &call.start) {
        Some(window) => window,
        None if !call.is_known() => return Ok(Reply::default()),
        // The guards arrived after the window started. If it cannot be recorded, it is still judged.
        None => window::open_late(call)?,
    };
    // A blocked prompt leaves a transcript too, and some versions show a fork's id to no other hook.
    let recorded = window::record_conversation(call, &window);
    match check(call, &window)? {
        Some(reason) => Ok(Reply::refuse(reason)),
        None => recorded.map(|()| {
            let mut reply = Reply::default();
            // A route of the host's names the host's memroute for every hook but this one.
            if let Some(loaded) = &window.loaded
                && !is_within(loaded, &call.store.root)
            {
                reply
                    .for_user
                    .extend(container::loss_warning(&call.checkout.root, loaded));
            }
            reply
        }),
    }
}

/// Why the prompt must not be sent, if it must not.
fn check(call: &Call, window: &Window) -> Result<Option<String>> {
    let owner = match &call.ownership {
        Ownership::RoutedByHand(client) => Some(client),
        ownership => ownership.client(),
    };
    let Some(owner) = owner else {
        return Ok(check_without_owner(call, window));
    };
    if let Some(reason) = check_memory(call, window, owner)? {
        return Ok(Some(reason));
    }
    if window::conversation_client(call, window).is_some_and(|client| client != owner.id) {
        return Ok(Some(OTHER_CONVERSATION.into()));
    }
    if let Some(reason) = login::check_prompt(&call.store, owner) {
        return Ok(Some(reason));
    }
    if let Some(reason) = sandbox::check_prompt(call) {
        return Ok(Some(reason));
    }
    tool::check_main_agent(call.input, &call.start)
}

/// Why the prompt must not be sent from a checkout of `owner`, if the loaded memory is the reason.
fn check_memory(call: &Call, window: &Window, owner: &Client) -> Result<Option<String>> {
    let Some(loaded) = &window.loaded else {
        return Ok(None);
    };
    // The client's folder may be a link that leaves the store.
    let is_owners = is_within(loaded, &owner.folder)
        || (!is_within(loaded, &call.store.root) && same(loaded, &real(&owner.folder)));
    // In a container, the route holds the host's path to this client's folder.
    let is_hosts_path = || {
        owner.id.is_name_of(loaded)
            && call.checkout.destinations().contains(loaded)
            && container::shares_with_host(&call.checkout.root)
    };
    if is_owners || is_hosts_path() {
        return Ok((window.route_hook == RouteHook::Awaited).then(|| ROUTE_NOT_LOADED.into()));
    }

    let cause = match &window.cause {
        Some(cause) => format!("{cause}, then restart"),
        None => "The checkout's client has changed since: restart".into(),
    };
    let default_folder = Config::current()?.default_folder(call.checkout.project_root());
    if !same(loaded, &real(&default_folder)) {
        return Ok(Some(format!(
            "{NOT_SENT}, because this Claude Code has loaded memory from outside the folder of \
             this checkout's client. {cause} Claude Code with a new conversation."
        )));
    }
    // A window that was open before the checkout was routed goes on with the default folder, unless
    // a former client may have left notes there.
    let assignment = call.ownership.assignment();
    let mut left_behind = assignment
        .into_iter()
        .flat_map(|record| &record.left_behind);
    if window.was_assigned || left_behind.any(|file| is_within(file, loaded) && file.exists()) {
        return Ok(Some(format!(
            "{NOT_SENT}, because the route of this checkout did not take effect. {cause} Claude Code."
        )));
    }
    Ok(None)
}

/// Why the prompt must not be sent from a checkout that has no certain client, if it must not.
fn check_without_owner(call: &Call, window: &Window) -> Option<String> {
    let loaded = window.loaded.as_ref()?;
    let store = &call.store;
    let is_clients_memory = is_within(loaded, &store.root)
        || store
            .clients()
            .any(|client| same(&real(&client.folder), loaded))
        || is_written_route_to(&call.checkout, loaded);
    if !is_clients_memory {
        return None;
    }
    if let Some(error) = call.checkout.lost_repo() {
        return Some(format!(
            "{NOT_SENT}, because a client's memory is loaded, and {}: {}.",
            error.message,
            error.hints.join(", or ")
        ));
    }
    let assign = "Say whose it is with `memroute assign CLIENT`, or run `memroute unassign`. If that \
        changes the route, restart Claude Code.";
    let (reason, advice) = match &call.ownership {
        // Removing a client unassigns its checkouts, also when another laptop removed it.
        Ownership::Declined if store.id_at(loaded).is_some_and(|id| store.was_removed(&id)) => (
            "that client has been removed".into(),
            "Restart Claude Code.",
        ),
        Ownership::Declined => (
            "you unassigned this checkout".into(),
            "Restart Claude Code.",
        ),
        Ownership::Removed(_) => (
            "the store does not have that client".into(),
            "Run `memroute doctor --fix`, then restart Claude Code.",
        ),
        Ownership::Replaced { before, .. } => (call.checkout.describe_change(before), assign),
        _ => ("nothing says that this checkout is theirs".into(), assign),
    };
    Some(format!(
        "{NOT_SENT}, because a client's memory is loaded, and {reason}. {advice}"
    ))
}

/// Whether memroute, on this laptop or another, routed the checkout to `folder`.
fn is_written_route_to(checkout: &Checkout, folder: &Path) -> bool {
    local_route::is_memroutes(&checkout.local_settings())
        && checkout
            .destinations()
            .iter()
            .any(|routed| same(routed, folder))
}

/// The guard when the state or the store cannot be read, for the reason in `fault`, or is not there.
/// The prompt is sent only if the route took effect, leads into a store on this laptop, and agrees
/// with whatever records can still be read.
pub(super) fn guard_from_route(
    input: &Input,
    start: &Path,
    checkout: &Checkout,
    fault: Option<&Error>,
) -> Reply {
    let mut reply = Reply::default();
    if let Some(fault) = fault {
        reply.for_user.push(format!(
            "the prompt was checked against the route alone: {fault}. Run `memroute doctor --fix`"
        ));
    }
    let settings = checkout.local_settings();
    if !local_route::is_memroutes(&settings) {
        return reply;
    }
    let state = State::locate().ok();
    let window = state
        .as_ref()
        .and_then(|state| window::recorded(state, input, start));
    let loaded = match window {
        Some(window) => Ok(window.loaded),
        None => window::resolve(start),
    };
    let doubt = match (loaded, local_route::destinations(&settings).as_slice()) {
        (Ok(None), _) => None,
        (Ok(Some(loaded)), [routed]) if same(&loaded, &real(routed)) => {
            reply
                .for_user
                .extend(container::loss_warning(&checkout.root, &loaded));
            doubt_about_route(routed, state.as_ref(), input, checkout)
        }
        _ => Some("the route of this checkout did not take effect".into()),
    };
    let Some(doubt) = doubt else {
        return reply;
    };
    let fault = fault.map(|fault| format!(" memroute could check no more: {fault}."));
    Reply::refuse(format!(
        "{NOT_SENT}, because {doubt}.{} Run `memroute doctor --fix`, then restart Claude Code.",
        fault.unwrap_or_default()
    ))
}

fn doubt_about_route(
    routed: &Path,
    state: Option<&State>,
    input: &Input,
    checkout: &Checkout,
) -> Option<String> {
    let store = routed.parent().unwrap_or(routed);
    if !store.join(MANIFEST_FILE).exists() && !container::shares_with_host(&checkout.root) {
        return Some(format!(
            "the route leads to {}, which is not a store on this laptop",
            show(store)
        ));
    }
    let state = state?;
    if let Some(client) = ClientId::holding(store, routed)
        && login::is_refused(state, &client)
    {
        return Some("this Claude Code does not use the login of this checkout's client".into());
    }
    if let Ok(Some(record)) = state.assignment(&checkout.root)
        && !record
            .client
            .is_some_and(|client| client.is_name_of(routed))
    {
        return Some("the route does not lead to this checkout's client".into());
    }
    match conversation::client_of(state, &input.session_id) {
        Some(client) if !client.is_name_of(routed) => {
            Some("this conversation began under another client".into())
        }
        _ => None,
    }
}
