//! A command that waits for the lock while its holder is killed.

use std::time::{Duration, Instant};

use memroute::fs::Lock;

use crate::installed;
use crate::support::Machine;

#[test]
fn what_the_killed_holder_staged_is_cleared_away() {
    let m = Machine::new();
    m.routed("api", "acme");
    let traced = |options: &[&str], args: &[&str]| {
        let tracer = m.program(installed("strace"), "").arg("-o").arg(m.outside(args[0]));
        tracer.args(options).arg("memroute").args(args)
    };
    let staged = || m.snapshot().keys().filter(|path| path.to_string_lossy().contains("/.memroute-")).count();
    traced(&["--trace=fsync", "--inject=fsync:signal=KILL:when=3"], &["unassign", "api"]).run();
    assert_eq!(staged(), 1);

    // The holder's list of files appears only once the other command is waiting.
    let (underway, aside) = (m.state().join("plan.underway"), m.outside("underway"));
    std::fs::rename(&underway, &aside).unwrap();
    let lock = Lock::acquire(&m.state().join("plan.lock")).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| traced(&["--trace=flock"], &["client", "add", "globex"]).run().ok());
        let start = Instant::now();
        while !std::fs::read_to_string(m.outside("client")).is_ok_and(|log| log.contains("flock(")) {
            assert!(start.elapsed() < Duration::from_secs(60), "the command never asked for the lock");
            std::thread::sleep(Duration::from_millis(5));
        }
        std::fs::rename(&aside, &underway).unwrap();
        drop(lock);
    });
    assert_eq!(staged(), 0);
}
