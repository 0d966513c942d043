use std::process::Stdio;
use std::time::Instant;

use crate::support::Run;

/// Sets up one run, off the clock, and gives the programs to time, which run one after another.
pub type Contestant<'a> = &'a dyn Fn() -> Vec<Run>;

/// The median wall time of each contestant in milliseconds. They take turns, so that a busy moment
/// hits them alike, and the first round only warms caches.
pub fn race<const N: usize>(rounds: usize, contestants: [Contestant; N]) -> [f64; N] {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        for (contestant, samples) in contestants.iter().zip(&mut samples) {
            samples.push(contestant().into_iter().map(time).sum::<f64>());
        }
    }
    samples.map(|mut samples| {
        samples.remove(0);
        samples.sort_by(f64::total_cmp);
        samples[rounds / 2]
    })
}

fn time(run: Run) -> f64 {
    let mut command = run.into_command();
    let start = Instant::now();
    let status = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .unwrap();
    let elapsed = start.elapsed();
    assert!(
        status.success(),
        "{command:?} ended with {status}: {:?}",
        command
            .stderr(Stdio::piped())
            .stdout(Stdio::piped())
            .output()
    );
    elapsed.as_secs_f64() * 1000.0
}

pub fn header(columns: &[&str]) {
    println!(
        "| {} |\n|---|{}",
        columns.join(" | "),
        "--:|".repeat(columns.len() - 1)
    );
}

pub fn milliseconds(time: f64) -> String {
    format!(
        "{time:.*} ms",
        if time < 10.0 {
            2
        } else {
            usize::from(time < 100.0)
        }
    )
}
