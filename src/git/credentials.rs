//! Keeping the passwords and tokens in URLs out of messages.

/// The text with the `user:password@` of each URL masked. A lone user may be a token, except over ssh.
pub fn without_credentials(text: &str) -> String {
    let mut pieces = text.split("://");
    let mut masked = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_ssh = masked.ends_with("ssh");
        masked.push_str("://");
        let ends_authority = |character: char| character == '/' || character.is_whitespace();
        let authority = piece.split(ends_authority).next().unwrap_or_default();
        match authority.rsplit_once('@') {
            Some((login, _)) if !is_ssh || login.contains(':') => {
                masked.push_str("***");
                masked.push_str(&piece[login.len()..]);
            }
            _ => masked.push_str(piece),
        }
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked() {
        for (text, masked) in [
            (
                "at 'https://me:p@ss@host/a@b' ok",
                "at 'https://***@host/a@b' ok",
            ),
            ("https://token@host/a", "https://***@host/a"),
            ("ssh://git@host:22/a", "ssh://git@host:22/a"),
        ] {
            assert_eq!(without_credentials(text), masked);
        }
    }
}
