//! How much it says about a client that a word appears in a note.

use std::collections::HashSet;
use std::sync::LazyLock;

/// Words that people name a folder after, but no company. They never count as a name.
const GENERIC_WORDS: &str = "about admin agency ai all an and api app apps archive at auto backend \
    be blog build business by cd ci cli client clients cloud code common company config consulting \
    contract current customer data db default demo design dev do docs dotfiles draft example \
    experiments external family feedback for freelance frontend general git global go hobby home \
    house id if in index infra inbox internal is it job lab labs learning legacy lib life local main \
    me memory mine misc mobile my new no note notes of office old on one open ops or org oss other \
    own personal platform play playground pr private prod product production project projects \
    public qa reference repo repos research sandbox school scratch self server service shared shop \
    side site source src staging startup store study support system team temp test testing tests \
    the tmp to tool tools two ui up us user ux we web website work";

/// Everyday and technical English words that a company may also be named after. A word that is
/// missing here is taken for a distinctive name, which holds back too much and never too little.
const ORDINARY_WORDS: &str = include_str!("ordinary_words.txt");

/// Words of a longer name that tell what a company does or where it is, and not which one it is.
const DESCRIPTIVE_WORDS: &str = "academy advisors agricultural airlines airways american architects \
    associates association australian automation automotive aviation bakery banking biotech brewing \
    british brothers canadian chemical clinic college communications computer computing construction \
    consultants corporation council dental department development devices eastern education \
    electronics engineering entertainment environmental equipment european fashion financial \
    fitness foods freight furniture healthcare holdings hospital housing incorporated industrial \
    industries infrastructure innovation institute insurance intelligence interactive international \
    investments laboratories limited logistics management manufacturing marketing medical operations \
    pharma pharmaceuticals pharmacy productions properties publishing realty regional restaurant \
    robotics services shipping society sons southern systems technologies technology telecom \
    traders trading training transport university utilities wellness wholesale with works worldwide";

const LEGAL_FORMS: &str = "ab ag bv co corp gmbh inc kk llc llp ltd oy plc pty sa sarl srl";

static GENERIC: LazyLock<HashSet<&str>> = LazyLock::new(|| set_of(GENERIC_WORDS));
static ORDINARY: LazyLock<HashSet<&str>> = LazyLock::new(|| set_of(ORDINARY_WORDS));

fn set_of(words: &str) -> HashSet<&str> {
    words.split_ascii_whitespace().collect()
}

/// Ordered from the least telling to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rarity {
    /// `personal`, `test`, a number or a single letter.
    Generic,
    /// `signal`, `canvas`.
    Ordinary,
    /// `globex`.
    Distinctive,
}

impl Rarity {
    /// `word` is in lower case.
    pub fn of(word: &str) -> Self {
        let is_single_letter = word.chars().nth(1).is_none();
        if is_single_letter || word.chars().all(char::is_numeric) || GENERIC.contains(word) {
            return Self::Generic;
        }
        let singular = word.strip_suffix('s').unwrap_or(word);
        if ORDINARY.contains(word) || ORDINARY.contains(singular) {
            Self::Ordinary
        } else {
            Self::Distinctive
        }
    }
}

/// Whether a word of a longer name, in lower case, is enough to tell whose name it is.
pub fn identifies_alone(word: &str) -> bool {
    let singular = word.strip_suffix('s').unwrap_or(word);
    let is_descriptive = [word, &format!("{word}s")]
        .iter()
        .any(|form| is_among(form, DESCRIPTIVE_WORDS));
    Rarity::of(word) == Rarity::Distinctive
        && !GENERIC.contains(singular)
        && !is_descriptive
        && !is_legal_form(word)
}

/// Whether `word` is one such as `GmbH` or `Inc.`.
pub fn is_legal_form(word: &str) -> bool {
    is_among(&word.replace('.', ""), LEGAL_FORMS)
}

/// Whether `word`, in any case, is in a list that spaces separate.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ')
        .any(|listed| listed.eq_ignore_ascii_case(word))
}
