//! Why a fetch or a push failed, and what fixes it.
//!
//! Git exits with the same code for nearly every failure, so its messages are the only evidence.
//! This is the one place that reads them. A message that is not known here is quoted as it is, with
//! no guess at its cause.

use std::io;

use git2::ObjectFormat;

use crate::error::Error;
use crate::git::command::{complaint, error_lines};
use crate::text::shell_word;

/// What a caller needs to know to decide on its next step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TransportErrorKind {
    /// The remote did not answer in time. Asking again would double the wait.
    TimedOut,
    /// There was no connection, or it broke. A push may have landed all the same.
    Unreachable,
    /// The remote answered and refused the push, perhaps because another push came first.
    Rejected,
    /// The remote uses this kind of object id, and the local repo uses the other.
    OtherFormat(ObjectFormat),
    /// The remote is encrypted, and this laptop has no key or another key.
    WrongKey,
    /// The remote is no place for these notes: it is public, or someone without its key changed it.
    Unsafe,
    /// Anything else, such as a full disk or a damaged repo.
    Failed,
}

/// A failed fetch or push. `error` has the whole message, with the URL, and the hints.
#[derive(Debug, Clone)]
pub struct TransportError {
    pub kind: TransportErrorKind,
    pub error: Error,
    /// Whether a push surely did not land, because it was refused or no connection was made.
    pub is_certain: bool,
}

impl From<Error> for TransportError {
    fn from(error: Error) -> Self {
        Self::new(TransportErrorKind::Failed, error)
    }
}

impl From<TransportError> for Error {
    fn from(failure: TransportError) -> Self {
        failure.error
    }
}

impl TransportError {
    pub fn new(kind: TransportErrorKind, error: Error) -> Self {
        Self {
            kind,
            error,
            is_certain: matches!(
                kind,
                TransportErrorKind::Rejected
                    | TransportErrorKind::WrongKey
                    | TransportErrorKind::Unsafe
            ),
        }
    }

    /// The error for a git command that could not start, or did not end in time.
    pub(super) fn not_run(url: &str, cause: &io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::TimedOut => Self::new(
                TransportErrorKind::TimedOut,
                Error::new(format!("cannot reach {url}: {cause}"))
                    .hint("on a slow network, run `memroute sync --timeout 300`"),
            ),
            io::ErrorKind::NotFound => Error::new(format!("cannot run git: {cause}"))
                .hint("install git 2.31 or later")
                .into(),
            _ => Error::new(format!("cannot run git: {cause}")).into(),
        }
    }

    /// The error for a git command that failed in a repo with `local_format`.
    pub(super) fn of_git(
        action: &str,
        url: &str,
        local_format: ObjectFormat,
        stderr: &[u8],
    ) -> Self {
        let Some((cause, line)) = Cause::find(stderr) else {
            let error = Error::new(format!("cannot {action} {url}: {}", complaint(stderr)));
            let error = error.hint(format!(
                "`git ls-remote {}` shows whether git can read the remote",
                shell_word(url)
            ));
            let text = String::from_utf8_lossy(stderr);
            if LOST_CONNECTION.iter().any(|sign| text.contains(sign)) {
                return Self::new(TransportErrorKind::Unreachable, error);
            }
            return error.into();
        };
        let (kind, action) = match cause {
            Cause::OtherFormat if local_format == ObjectFormat::Sha1 => {
                return Self::other_format(url, ObjectFormat::Sha256);
            }
            Cause::OtherFormat => return Self::other_format(url, ObjectFormat::Sha1),
            Cause::DiskFull | Cause::Damaged | Cause::StaleLock => {
                (TransportErrorKind::Failed, action)
            }
            _ => (TransportErrorKind::Unreachable, "reach"),
        };
        let error = Error::new(format!("cannot {action} {url}: {line}"));
        Self::new(kind, error.hint(cause.hint(url)))
    }

    /// Sets `is_certain` if git says that it failed before it could send anything.
    pub(super) fn with_certainty(mut self, stderr: &[u8]) -> Self {
        let text = String::from_utf8_lossy(stderr);
        self.is_certain |= NO_CONNECTION.iter().any(|sign| text.contains(sign));
        self
    }

    /// The error for a push that got the `verdict` of `git push --porcelain`.
    ///
    /// `identity_command` makes memroute commit as the user. It is `None` if memroute does so already.
    pub(super) fn rejected(
        url: &str,
        verdict: &str,
        stderr: &[u8],
        identity_command: Option<String>,
    ) -> Self {
        let mut message = format!("{url} refused the push: {verdict}");
        // The verdict alone does not say which lock is stale, or what a hook wants.
        let found = Cause::find(stderr);
        if let Some((_, line)) = &found {
            message += &format!(": {line}");
        } else if !error_lines(stderr).is_empty() {
            message += &format!(": {}", complaint(stderr));
        }
        let ask_owner = "ask the owner of the repo to allow this push";
        let hint = match found {
            Some((cause, _)) => cause.hint(url),
            None if verdict.contains("stale info") => "run `memroute sync` again".into(),
            None => match identity_command {
                Some(command) if !verdict.contains("non-fast-forward") => format!(
                    "if the repo demands a known author or signed commits, run {command}; \
                     otherwise {ask_owner}"
                ),
                _ => format!("{ask_owner}, then run the command again"),
            },
        };
        Self::new(TransportErrorKind::Rejected, Error::new(message).hint(hint))
    }

    pub(super) fn other_format(url: &str, format: ObjectFormat) -> Self {
        let name = if format == ObjectFormat::Sha256 {
            "SHA-256"
        } else {
            "SHA-1"
        };
        let error = Error::new(format!(
            "{url} uses {name} object ids, and the repo on this laptop does not"
        ));
        Self::new(
            TransportErrorKind::OtherFormat(format),
            error.hint("run `memroute sync`, which converts the repo on this laptop"),
        )
    }
}

/// What git says when the other side is gone, for whatever reason.
const LOST_CONNECTION: [&str; 3] = [
    "Could not read from remote repository",
    "hung up unexpectedly",
    "unable to access",
];

/// What git says only if the remote never answered at all.
const NO_CONNECTION: [&str; 5] = [
    "Could not read from remote repository",
    "Could not resolve host",
    "Failed to connect to",
    "unable to connect to",
    "unable to look up",
];

/// A failure that git, ssh or a common host reports in known words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Cause {
    OtherFormat,
    DiskFull,
    Damaged,
    StaleLock,
    HostKeyChanged,
    HostKeyUnknown,
    SshKeyRefused,
    NoCredentials,
    WrongCredentials,
    Certificate,
    OtherOwner,
    NoRepo,
    NoAccess,
    Network,
}

/// The words of each cause, in small letters. If several causes appear, the first one here wins.
const SIGNS: &[(Cause, &[&str])] = &[
    (
        Cause::OtherFormat,
        &["mismatched algorithms", "repository's hash algorithm"],
    ),
    (Cause::DiskFull, &["no space left", "quota exceeded"]),
    (
        Cause::Damaged,
        &["object file", "is corrupt", "bad object", "index file"],
    ),
    (Cause::StaleLock, &[".lock': file exists"]),
    (Cause::HostKeyChanged, &["host identification has changed"]),
    (Cause::HostKeyUnknown, &["host key verification failed"]),
    (Cause::SshKeyRefused, &["permission denied ("]),
    (
        Cause::NoCredentials,
        &["could not read username", "could not read password"],
    ),
    (
        Cause::WrongCredentials,
        &["authentication failed", "returned error: 401"],
    ),
    (
        Cause::Certificate,
        &["certificate problem", "certificate verification failed"],
    ),
    (Cause::OtherOwner, &["dubious ownership"]),
    (
        Cause::NoRepo,
        &[
            "does not appear to be a git repository",
            "repository not found",
            "repository not exported",
            "could not be found",
            "/' not found",
        ],
    ),
    (
        Cause::NoAccess,
        &[
            "returned error: 403",
            "permission to ",
            "not allowed to push",
            "insufficient permission",
            "marked as read only",
        ],
    ),
    (
        Cause::Network,
        &[
            "could not resolve",
            "unable to look up",
            "failed to connect",
            "connection refused",
            "connection timed out",
            "operation timed out",
            "connection reset",
            "network is unreachable",
            "no route to host",
        ],
    ),
];

impl Cause {
    /// The cause that `stderr` shows, and the line that shows it.
    fn find(stderr: &[u8]) -> Option<(Self, String)> {
        let lines = error_lines(stderr);
        for (cause, signs) in SIGNS {
            for line in lines.iter().rev() {
                let lowercase = line.to_ascii_lowercase();
                if signs.iter().any(|sign| lowercase.contains(sign)) {
                    return Some((*cause, line.trim_matches(['@', ' ']).to_owned()));
                }
            }
        }
        None
    }

    fn hint(self, url: &str) -> String {
        let check = format!("`git ls-remote {}`", shell_word(url));
        match self {
            Self::OtherFormat => "run `memroute sync` again".into(),
            Self::DiskFull => "free some disk space, then run `memroute sync`".into(),
            Self::Damaged => {
                "`memroute sync` repairs the repo on this laptop; if the error stays, run \
                 `git fsck` on the remote"
                    .into()
            }
            Self::StaleLock => {
                "if no git command is running there, delete that file, then run `memroute sync`"
                    .into()
            }
            Self::HostKeyChanged => format!(
                "ask the owner of the host whether its key has changed; {check} shows the \
                 `ssh-keygen -R` command that removes the old one"
            ),
            Self::HostKeyUnknown => {
                format!("run {check} in a terminal, and confirm the key of the host")
            }
            Self::SshKeyRefused => format!(
                "load your ssh key with `ssh-add`, or give the host your public key; {check} tests it"
            ),
            Self::NoCredentials => format!(
                "git has no stored credentials for it: set up a credential helper (see \
                 `git help credentials`), then run {check} in a terminal and sign in"
            ),
            Self::WrongCredentials => format!(
                "the host refused the stored credentials: run {check} in a terminal and sign in again"
            ),
            Self::Certificate => {
                "if the host has its own certificate authority, name that authority's file with \
                 `git config --global http.sslCAInfo FILE`"
                    .into()
            }
            Self::OtherOwner => format!(
                "if you trust the owner of that folder, run \
                 `git config --global --add safe.directory {}`",
                shell_word(url)
            ),
            Self::NoRepo => format!(
                "check the URL, and that the repo exists and you have access to it; {check} tests it"
            ),
            Self::NoAccess => {
                "ask the owner of the repo for access, then run `memroute sync`".into()
            }
            Self::Network => "check your network and VPN, then run `memroute sync`".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const URL: &str = "git@host.test:notes.git";
    const SSH_END: &str = "fatal: Could not read from remote repository.\n\n\
        Please make sure you have the correct access rights\nand the repository exists.\n";

    fn failure(stderr: &str) -> TransportError {
        TransportError::of_git("fetch from", URL, ObjectFormat::Sha1, stderr.as_bytes())
    }

    #[test]
    fn a_known_cause_is_quoted_without_the_banner_and_gets_its_own_hint() {
        let cases = [
            ("git@host.test: Permission denied (publickey).", "`ssh-add`"),
            ("Host key verification failed.", "confirm the key"),
            (
                "@    WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED!     @",
                "ssh-keygen -R",
            ),
            (
                "ssh: Could not resolve hostname host.test: Name or service not known",
                "network",
            ),
            (
                "ssh: connect to host host.test port 22: Connection refused",
                "network",
            ),
            ("ERROR: Repository not found.", "check the URL"),
            (
                "could not read Username for 'https://host.test': terminal prompts disabled",
                "credential helper",
            ),
            (
                "unable to access 'https://host.test/': The requested URL returned error: 403",
                "for access",
            ),
            (
                "unable to access 'https://host.test/': SSL certificate problem: self-signed",
                "http.sslCAInfo",
            ),
        ];
        for (line, hint) in cases {
            let TransportError { kind, error, .. } =
                failure(&format!("Authorised use only.\n{line}\n{SSH_END}"));
            let quoted = line.trim_matches(['@', ' ']);
            assert_eq!(kind, TransportErrorKind::Unreachable, "{line}");
            assert_eq!(error.message, format!("cannot reach {URL}: {quoted}"));
            assert!(error.hints[0].contains(hint), "{line}: {:?}", error.hints);
        }
    }

    #[test]
    fn an_unknown_cause_is_quoted_and_nothing_is_guessed() {
        let TransportError { kind, error, .. } = failure("fatal: the moon is full\n");
        assert_eq!(kind, TransportErrorKind::Failed);
        assert_eq!(
            error.message,
            format!("cannot fetch from {URL}: the moon is full")
        );
        assert!(!error.hints[0].contains("password"));
    }

    #[test]
    fn local_faults_are_not_blamed_on_the_connection() {
        for line in [
            "error: object file objects/ab/cd is empty",
            "fatal: write error: No space left on device",
        ] {
            let stderr = format!("{line}\nfatal: the remote end hung up unexpectedly\n");
            assert_eq!(failure(&stderr).kind, TransportErrorKind::Failed, "{line}");
        }
        assert_eq!(
            failure("fatal: mismatched algorithms: client sha1; server sha256\n").kind,
            TransportErrorKind::OtherFormat(ObjectFormat::Sha256)
        );
    }
}
