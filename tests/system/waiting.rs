//! A command that waits for the lock while its holder is killed.

use std::time::Duration;

use memroute::fs::Lock;

use crate::faults::is_staged;
use crate::installed;
use crate::support::{Machine, wait_until};

#[test]
fn what_the_killed_holder_staged_is_cleared_away() {
    let m = Machine::new();
    m.routed("api", "acme");
    let traced = |options: &[&str], args: &[&str]| {
        let tracer = m
            .program(installed("strace"), "")
            .arg("-o")
            .arg(m.outside(args[0]));
        tracer.args(options).arg("memroute").args(args)
    };
    let staged = || m.snapshot().keys().filter(|path| is_staged(path)).count();
    traced(
        &["--trace=fsync", "--inject=fsync:signal=KILL:when=3"],
        &["unassign", "api"],
    )
    .run();
    assert!(staged() > 0);

    // The holder's list of files appears only once the other command is waiting.
    let (underway, aside) = (m.state().join("plan.underway"), m.outside("underway"));
    std::fs::rename(&underway, &aside).unwrap();
    let lock = Lock::acquire(&m.state().join("plan.lock")).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            traced(&["--trace=flock"], &["client", "add", "globex"])
                .run()
                .ok()
        });
        let is_waiting =
            || std::fs::read_to_string(m.outside("client")).is_ok_and(|log| log.contains("flock("));
        wait_until(
            is_waiting,
            Duration::from_secs(60),
            "the command never asked for the lock",
        );
        std::fs::rename(&aside, &underway).unwrap();
        drop(lock);
    });
    assert_eq!(staged(), 0);
}
