//! What the checks of the whole machine know about each checkout.

use std::path::PathBuf;

use crate::owner::Checkout;
use crate::store::ClientId;

/// Kept after a checkout's settings are dropped, so that an audit's memory stays small.
pub struct CheckoutSummary<'a> {
    pub checkout: &'a Checkout,
    /// The client that the checkout is assigned to, itself or through its repo.
    pub client: Option<ClientId>,
    /// The client under which the checkout's findings are reported.
    pub likely_client: Option<ClientId>,
    /// Someone tried to route the checkout, by hand or with memroute.
    pub has_route: bool,
    /// The path at which the checkout was assigned, if it has moved since.
    pub moved_from: Option<PathBuf>,
}

impl<'a> CheckoutSummary<'a> {
    /// For a checkout that could not be examined.
    pub fn unknown(checkout: &'a Checkout) -> Self {
        Self {
            checkout,
            client: None,
            likely_client: None,
            has_route: false,
            moved_from: None,
        }
    }
}
