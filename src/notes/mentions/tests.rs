use super::*;

fn check(term: &str, fires: &[&str], quiet: &[&str]) {
    let mentions = NameSearch::new([term]);
    for text in fires {
        assert_eq!(
            mentions.find(&format!("İ\r\n{text}")),
            [Mention { line: 2, term: 0 }],
            "{text}"
        );
    }
    for text in quiet {
        assert_eq!(mentions.find(text), [], "{text}");
    }
}

#[test]
fn a_name_counts_as_a_whole_word_in_any_case() {
    check(
        "acme",
        &["Acme's API, acme", "ACME_URL", "acme-api", "acme社の件"],
        &["acmes", "pacme"],
    );
    check(
        "big-bank",
        &["Big Bank", "big_bank", "BigBank"],
        &["a big banker", "Big bank holidays", "a big bank"],
    );
    check("Müller", &["MU\u{308}LLER"], &["Miller"]);
    check("Яндекс", &["для ЯНДЕКС", "в Яндексе"], &["индекс"]);
    check("東芝", &["これは東芝の件"], &["東京"]);
}

#[test]
fn a_capital_begins_a_word_inside_an_identifier() {
    let identifiers = [
        "acmeDeploy.md",
        "newAcmeClient()",
        "ACMEClient",
        "APIAcme",
        "toACME",
        "v2Acme",
        "ßAcmeÜber",
    ];
    check(
        "acme",
        &identifiers,
        &["Acmes", "ACMES", "PACME", "Pacme", "myAcmes", "PacmeClient"],
    );
    check("big-bank", &["useBigBankApi"], &["BigBanker"]);
    check("Müller", &["MU\u{308}LLERKonto", "fürMüller"], &[]);
    check(
        "kafé",
        &["kafe\u{301}Menu", "KAFE\u{301}Menu"],
        &["KAFE\u{301}S"],
    );
    check("github.com/acme/api", &[], &["acme/apiDocs", "notAcme/api"]);
}

#[test]
fn accents_do_not_matter() {
    let spellings = ["Cafe Muller", "Cafe Müller", "café-muller", "Cafe Mueller"];
    check("Café Müller", &spellings, &["a café", "the cafe"]);
    check("Orsted", &["Ørsted", "O\u{301}rsted"], &[]);
    check("Clöud", &["we bill Clöud monthly"], &["in the cloud"]);
}

#[test]
fn a_name_counts_over_a_line_break() {
    check(
        "Big Bank",
        &[
            "as at Big\nBank",
            "- é Big  \r\n  Bank",
            "> for Big\n> Bank",
            "big-\nbank",
        ],
        &["a big\nbank", "- Big\n- Bank", "Big\n\nBank"],
    );
}

#[test]
fn common_words_name_nobody() {
    for word in ["personal", "Work", "client", "test", "a", "2026", ""] {
        check(word, &[], &["A personal test of the client's work in 2026"]);
    }
    check(
        "client-a",
        &["for client-a."],
        &["gave the client a demo", "client-ab"],
    );
}

#[test]
fn a_repo_counts_in_any_form_of_url() {
    let forms = [
        "https://github.com/Acme/api.git",
        "git@github.com:acme/api",
        "ssh://git@work:22/acme/api",
        "acme/api#12",
    ];
    check(
        "github.com/acme/api",
        &forms,
        &["acme/api-docs", "not-acme/api", "the api"],
    );
    check(
        "git.example/test/app",
        &["git@git.example:test/app.git"],
        &["in test/app"],
    );
}

#[test]
fn a_term_inside_a_longer_one_does_not_count() {
    let found = NameSearch::new(["acme", "acme-labs"]).find("acme-labs\nacme-lab");
    assert_eq!(
        found,
        [Mention { line: 1, term: 1 }, Mention { line: 2, term: 0 }]
    );
}

#[test]
fn an_ordinary_word_counts_only_where_it_is_used_as_a_name() {
    check(
        "signal",
        &[
            "We bill Signal monthly.",
            "Invoice Signal by Friday",
            "Signal's staging cluster is slow",
            "Signal wants weekly reports",
            "- Signal asked for SSO",
            "Same as at **Signal**, but smaller",
            "## Signal",
            "## Meeting With Signal",
            "Signal Health runs it the same way",
            "the Signal API is rate limited",
            "the client signal pays late",
            "ask the signal team",
            "mail ops@signal.com",
            "signal GmbH",
        ],
        &[
            "A red build is the signal to stop.",
            "Signal handling is in main.rs",
            "- [Signal handlers](signal-handlers.md) — Signal the worker first",
            "1. Signal readiness. Signal errors too",
            "## Fix Signal Handling Order",
            "## Handle The Stop Signal",
            "pass an AbortSignal, or `Signal`, to Signal::new(signal.id)",
            "SIGNAL_URL, src/signal/mod.rs, signal2, signalling",
            "the signal's number",
        ],
    );
    check(
        "Meta",
        &["a contract with Meta"],
        &["Add a meta tag.", "Meta tags go first", "metadata"],
    );
    check("ARM", &["work for ARM"], &["each match arm", "ARM_LIMIT"]);
}

#[test]
fn a_distinctive_name_counts_inside_a_longer_word() {
    check(
        "globex",
        &[
            "globexdeploy",
            "globex01",
            "myglobexdb",
            "GLOBEXPROD",
            "xglobexq",
        ],
        &["globe"],
    );
    check(
        "acme",
        &["acmedeploy", "acme01", "prodacme", "2acme"],
        &["pacmen", "acmeism"],
    );
    check("intel", &["inteldb"], &["intelligent", "intellij"]);
    check("ing", &["ING"], &["testing", "ingress"]);
    check("bp", &["for BP", "bp-api"], &["9f3bp0x"]);
    check("3m", &["for 3M"], &["13m", "3ms"]);
}

#[test]
fn a_strict_search_finds_an_ordinary_word_in_any_use() {
    let search = NameSearch::new(["signal", "personal"]);
    assert!(search.find("moved to signal").is_empty());
    assert_eq!(
        search.find_in_any_use("moved to signal, not personal"),
        [Mention { line: 1, term: 0 }]
    );
}
