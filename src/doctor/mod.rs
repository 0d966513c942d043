//! `memroute doctor`: audits the machine, and plans the fixes for what it finds.
//!
//! An audit has four steps, which [`audit()`] runs in order:
//!
//! 1. `discovery` finds every checkout.
//! 2. `facts` reads what is on the disk, once for all checks.
//! 3. Each of the [`checks`] turns facts into violations. [`checks`] says how to add one.
//! 4. `overlap` leaves one finding for each cause, and `redaction` fits them to the audience.
//!
//! [`Audit::plan_fixes`] then turns the fixes of the findings into one plan.

mod audit;
mod check;
pub mod checks;
mod context;
mod discovery;
pub mod exceptions;
mod facts;
mod finding;
mod fix;
mod lost_store;
mod overlap;
mod redaction;
mod repair;
mod route_keys;
mod rule_matches;
mod violation;

pub use audit::{Audit, AuditRequest, audit};
pub use check::Check;
pub use context::AuditContext;
pub use discovery::Discovery;
pub use finding::Finding;
pub use fix::{Fix, Offer};
pub use repair::{FixOutcome, FixPlanner};
pub use rule_matches::{RuleEffect, rule_matches};
pub use violation::{Advice, Concern, Severity};
