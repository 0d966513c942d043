//! The `checkout-replaced` check.

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::standing::Standing;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::fs::path::{argument, real};
use crate::store::{Audience, Client, ClientId};

pub static CHECK: Check = Check {
    id: "checkout-replaced",
    severity: Severity::Error,
    summary: "the path of an assigned checkout now holds another repo",
    explanation: "An assignment is for one repo, which memroute knows by its remote. This path now \
        has another remote or a new git directory, so the assignment is suspended. This is an \
        error while the old client's route is still there, and otherwise a warning.\n\n\
        Name its client with `memroute assign`, or release it with `memroute unassign`. `--fix` \
        routes it only if its remote or a rule gives one client, and it has no route to a \
        different one.",
    detectors: &[Detector::Unassigned(in_unassigned)],
};

fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let Standing::Replaced { former, likely } = &checkout.standing else {
        return Ok(vec![]);
    };
    let violation = checkout
        .at_root()
        .also_affects(Audience::Only(former.clone()));
    if checkout
        .checkout
        .repo
        .as_ref()
        .is_some_and(|repo| !repo.git_dir.exists())
    {
        return Ok(vec![
            violation
                .message("its repo has moved or is gone, so git cannot work here")
                .severity(Severity::Warning)
                .advise("in the repo's new place, run:")
                .suggest_command("git worktree repair"),
        ]);
    }
    let former_name = checkout.context.redactor.client_name(former);
    let message = format!("this path was assigned to {former_name} when it held another repo");
    let violation = if checkout.routed_folders.is_empty() {
        violation.message(message).severity(Severity::Warning)
    } else {
        violation.message(message + ", and still has a route")
    };
    Ok(vec![with_remedy(
        checkout,
        violation,
        former,
        likely.as_ref(),
    )])
}

fn with_remedy(
    checkout: &CheckoutFacts,
    violation: Violation,
    former: &ClientId,
    likely: Option<&Client>,
) -> Violation {
    let folders = &checkout.routed_folders;
    match (likely, checkout.context.store.client(former)) {
        (Some(likely), _) if folders.iter().all(|folder| real(folder) == likely.folder) => {
            violation.fixed_by(checkout.route_to(likely))
        }
        (None, Some(former)) if *folders == [former.folder.clone()] => {
            let root = argument(&checkout.checkout.root);
            let assign = format!("memroute assign {} {root}", former.name.argument());
            checkout.or_unassign(
                violation
                    .advise("if the repo was only renamed, run:")
                    .suggest_command(assign),
            )
        }
        _ => checkout.or_unassign(violation.fixed_by(checkout.route_remedy())),
    }
}
