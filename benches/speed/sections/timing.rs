//! Timing programs, and printing the figures as Markdown.

use std::process::Stdio;
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::support::Run;

/// Sets up one run, off the clock, and gives the programs to time, which run one after another.
pub type Contestant<'a> = &'a dyn Fn() -> Vec<Run>;

/// The median wall time of each contestant in milliseconds. They take turns, so that a busy moment
/// hits them alike, and the first round only warms caches.
pub fn race<const N: usize>(rounds: usize, contestants: [Contestant; N]) -> [f64; N] {
    medians(rounds, contestants, wall_time)
}

/// Like [`race`], for the CPU time of the programs and of those that they wait for.
pub fn race_for_cpu<const N: usize>(rounds: usize, contestants: [Contestant; N]) -> [f64; N] {
    medians(rounds, contestants, cpu_time)
}

fn medians<const N: usize>(
    rounds: usize,
    contestants: [Contestant; N],
    measure: fn(Run) -> f64,
) -> [f64; N] {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        for (contestant, samples) in contestants.iter().zip(&mut samples) {
            samples.push(contestant().into_iter().map(measure).sum::<f64>());
        }
    }
    samples.map(|mut samples| {
        samples.remove(0);
        samples.sort_by(f64::total_cmp);
        samples[rounds / 2]
    })
}

fn wall_time(run: Run) -> f64 {
    let mut command = run.into_command();
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let status = command.status().unwrap();
    let elapsed = start.elapsed();
    // A large generated machine has findings, such as an index that is too long.
    let has_findings = status.code() == Some(1) && command.get_args().any(|arg| arg == "doctor");
    if !status.success() && !has_findings {
        let again = command
            .stderr(Stdio::piped())
            .stdout(Stdio::piped())
            .output();
        panic!("{command:?} ended with {status}: {again:?}");
    }
    elapsed.as_secs_f64() * 1000.0
}

fn cpu_time(run: Run) -> f64 {
    let used = || {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
        (usage.user_time() + usage.system_time()).num_microseconds()
    };
    let before = used();
    wall_time(run);
    (used() - before) as f64 / 1000.0
}

pub fn header(columns: &[&str]) {
    println!(
        "| {} |\n|---|{}",
        columns.join(" | "),
        "--:|".repeat(columns.len() - 1)
    );
}

/// A time with about three digits.
pub fn milliseconds(time: f64) -> String {
    let decimals = match time {
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{time:.decimals$} ms")
}
