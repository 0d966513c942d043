//! Tells a secret from a placeholder, a reference to one, or ordinary words.

/// A value in a place where a secret could be.
pub struct SuspectValue<'a> {
    /// What the pattern matched before the value, such as `password = "`.
    pub lead: &'a str,
    pub value: &'a str,
    pub ends_line: bool,
}

const FILLERS: [&str; 9] = [
    "example",
    "placeholder",
    "redacted",
    "changeme",
    "xxxxxx",
    "00000000000000",
    "***",
    "...",
    "…",
];
const FILLER_WORDS: [&str; 9] = [
    "your", "here", "dummy", "fake", "sample", "replace", "change", "insert", "xxx",
];

/// What people write after "password:" that is not one, and the defaults of throwaway databases.
const NOT_PASSWORDS: &str = "1password admin argon2 argon2id base64 bcrypt bitwarden boolean false guest hidden \
    keepass keepassxc keychain lastpass mysql none null oauth2 optional pass passwd password pbkdf2 postgres pw pwd required root \
    scrypt secret sha256 sha512 string test token true undefined unset x-oauth-basic";

pub fn is_token(candidate: &SuspectValue) -> bool {
    !is_placeholder(candidate.value)
}

pub fn is_random_token(candidate: &SuspectValue) -> bool {
    is_token(candidate) && looks_random(candidate.value)
}

pub fn is_url_password(candidate: &SuspectValue) -> bool {
    // In `://host:8080?to=a@b`, what follows the colon is a port.
    let is_port = candidate
        .value
        .split_once(['?', '#'])
        .is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    !is_port && could_be_password(candidate.value)
}

pub fn is_password(candidate: &SuspectValue) -> bool {
    let SuspectValue {
        lead, ends_line, ..
    } = *candidate;
    let is_quoted = lead.ends_with(['"', '\'', '`']);
    let value = candidate
        .value
        .trim_end_matches(['.', ',', ';', ':', ')', '*']);
    // Text in a script without spaces is a sentence, and `a.b` or `a(b` is code.
    let is_code = !is_quoted
        && value.contains(['.', '(', '['])
        && !value.contains(|c: char| c.is_ascii_digit());
    if value.len() < 6
        || !value.starts_with(|c: char| c.is_ascii())
        || is_code
        || is_path(value)
        || !could_be_password(value)
    {
        return false;
    }
    let is_measure = value
        .split_once(['-', '+'])
        .is_some_and(|(count, _)| count.parse::<u8>().is_ok());
    let is_words = value
        .chars()
        .all(|c| c.is_alphabetic() || "-_/".contains(c));
    if !is_words {
        return !is_measure;
    }
    // Plain words count only where the syntax says that they are the value.
    let is_variable = value.contains('_');
    let is_set = lead.ends_with(['=', '"', '\'']) || (is_quoted && !is_variable);
    let is_odd = lead.contains('=') || value.chars().skip(1).any(char::is_uppercase);
    let is_last = ends_line && lead.contains([':', '=']);
    (is_set || (is_last && !is_variable && (is_odd || value.len() >= 16)))
        && !value.to_lowercase().contains("password")
}

/// For places where ordinary words stand too: only a value with letters and digits counts.
pub fn is_mixed_password(candidate: &SuspectValue) -> bool {
    let value = candidate.value;
    let is_mixed = value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic());
    let is_name = value
        .chars()
        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_/.".contains(c))
        && value.contains(['-', '_', '/', '.']);
    is_mixed && !is_name && !is_hex(value) && is_password(candidate)
}

pub fn is_key(candidate: &SuspectValue) -> bool {
    let value = candidate.value;
    // Many things are called a token. Under that bare name, a hash or a UUID is an id.
    let is_id = candidate.lead.to_ascii_lowercase().starts_with("token")
        && is_hex(value.trim_end_matches('.'));
    !is_id && !is_reference(value) && !is_path(value) && is_random_token(candidate)
}

fn could_be_password(value: &str) -> bool {
    !is_placeholder(value)
        && !is_reference(value)
        && !NOT_PASSWORDS
            .split(' ')
            .any(|word| value.eq_ignore_ascii_case(word))
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_lowercase();
    FILLERS.iter().any(|filler| lower.contains(filler))
        || lower
            .split(['-', '_'])
            .any(|word| FILLER_WORDS.contains(&word))
        || lower.chars().all(|c| "x*•".contains(c))
}

/// A variable, a template, the name of a variable, an address in a vault, or a password's hash.
fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_capitals = is_name(value) && !value.contains(|c: char| c.is_ascii_lowercase());
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        is_name(name)
            && (name == name.to_uppercase() || !name.contains(|c: char| c.is_ascii_digit()))
    });
    is_variable
        || (is_capitals && (value.contains('_') || value.starts_with("PASS")))
        || [
            "<", "{", "[", "(", "${", "$(", "#{", "%(", "%s", "$2", "$argon2", "$env:", "arn:",
            "vault:", "ENC[",
        ]
        .iter()
        .any(|start| value.starts_with(start))
        || (value.starts_with('%') && value.ends_with('%'))
        || value.contains("://")
}

fn is_path(value: &str) -> bool {
    ["/", "~/", "./", "../"]
        .iter()
        .any(|start| value.starts_with(start))
        && !looks_random(value)
}

fn is_hex(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// Whether the value has a long run that keeps changing between capitals, small letters and digits,
/// as generated values do and names do not.
fn looks_random(value: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let is_mixed = |run: &str| {
        let changes = run
            .as_bytes()
            .windows(2)
            .filter(|pair| class(&pair[0]) != class(&pair[1]))
            .count();
        let has_digit = run.contains(|c: char| c.is_ascii_digit());
        if run.len() < 12 {
            false
        } else if has_digit {
            changes >= 3 || run.len() >= 20
        } else {
            changes * 5 >= run.len() * 2
        }
    };
    (value.len() >= 32 && is_hex(value))
        || value
            .split(|c: char| !c.is_ascii_alphanumeric())
            .any(is_mixed)
}
