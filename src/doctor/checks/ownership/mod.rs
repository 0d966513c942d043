//! Checks for checkouts whose assignment is missing, out of date or in doubt.

pub mod checkout_gone;
pub mod checkout_moved;
pub mod checkout_replaced;
pub mod claims_conflict;
pub mod client_removed;
pub mod route_copied;
pub mod route_hand_made;
pub mod route_unrecorded;
pub mod rule_folder_gone;
pub mod unrouted;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "Whose a checkout is",
    checks: &[
        &unrouted::CHECK,
        &claims_conflict::CHECK,
        &route_copied::CHECK,
        &route_unrecorded::CHECK,
        &route_hand_made::CHECK,
        &checkout_moved::CHECK,
        &checkout_gone::CHECK,
        &checkout_replaced::CHECK,
        &client_removed::CHECK,
        &rule_folder_gone::CHECK,
    ],
};
