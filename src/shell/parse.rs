//! Runs brush-parser within bounds.
//!
//! By itself the parser recurses without limit, and it reads what is inside each `(` and `case`
//! twice, which takes exponential time when they are nested.

use std::panic::catch_unwind;

use brush_parser::ast::Program;
use brush_parser::{ParserOptions, Token, parse_tokens, uncached_tokenize_str};

use super::expand::is_name;
use super::limits::{
    Budget, MAX_COMMAND_BYTES, MAX_NESTING, MAX_SUBSTITUTIONS, Result, TooComplex,
};

const STACK_PER_SUBSTITUTION: usize = 32 * 1024;

pub enum Parsed {
    Program(Program),
    /// The words of each command in a script that is not Bash. It may be zsh, or run up to its error.
    Commands(Vec<Vec<String>>),
}

pub fn parse(script: &str, budget: &mut Budget) -> Result<Parsed> {
    if script.len() > MAX_COMMAND_BYTES {
        return Err(TooComplex::Length);
    }
    budget.spend(script.len())?;
    let options = ParserOptions::default();
    let Some(mut tokens) = tokenize(script, &options)? else {
        let words = |command: &str| command.split_whitespace().map(str::to_owned).collect();
        return Ok(Parsed::Commands(
            script.split(['\n', ';', '|', '&']).map(words).collect(),
        ));
    };
    check_nesting(&tokens, budget)?;
    tokens.iter_mut().for_each(prefix_risky_word);
    Ok(match parse_tokens(&tokens, &options) {
        Ok(program) => Parsed::Program(program),
        Err(_) => Parsed::Commands(commands(&tokens)),
    })
}

/// The script's tokens, or `None` if it is not Bash. The tokenizer goes one call deeper for each open
/// substitution, so a script with many of them gets a thread with a larger stack.
fn tokenize(script: &str, options: &ParserOptions) -> Result<Option<Vec<Token>>> {
    let substitutions = script
        .as_bytes()
        .windows(2)
        .filter(|pair| matches!(pair, [b'$', b'(' | b'{' | b'[']))
        .count();
    if substitutions > MAX_SUBSTITUTIONS {
        return Err(TooComplex::Substitutions);
    }
    // The tokenizer loops for ever on an empty here-document tag if the last line has no line end.
    // There are two, because a final `\` escapes the first.
    let script = format!("{script}\n\n");
    // The tokenizer panics on some substitutions in a here-document tag. No working script has them.
    let options = options.tokenizer_options();
    let tokenize = || {
        catch_unwind(|| uncached_tokenize_str(&script, &options).ok())
            .ok()
            .flatten()
    };
    if substitutions <= MAX_NESTING {
        return Ok(tokenize());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(substitutions * STACK_PER_SUBSTITUTION);
        Ok(thread
            .spawn_scoped(scope, tokenize)
            .ok()
            .and_then(|thread| thread.join().ok())
            .flatten())
    })
}

/// Refuses deep nesting, and charges the budget for each time that the parser may read a token.
///
/// `expected_closers` is a stack with the word that ends each open compound command. A reserved
/// word counts only where a command could start: `may_open` and `may_close` say whether the next
/// token is in such a place, and `in_header` holds between `for` or `function` and its body.
fn check_nesting(tokens: &[Token], budget: &mut Budget) -> Result {
    const TOKEN_COST: usize = 16;
    let mut expected_closers: Vec<&str> = Vec::new();
    let mut may_open = true;
    let mut may_close = true;
    let mut in_header = false;
    for token in tokens {
        let text = token.to_str();
        let in_test = expected_closers.contains(&"]]");
        let closer = match text {
            "(" => Some(")"),
            "!" | "&&" | "||" if in_test => Some("]]"),
            _ if !may_open => None,
            "{" => Some("}"),
            "[[" => Some("]]"),
            "if" => Some("fi"),
            "case" => Some("esac"),
            "for" | "while" | "until" => Some("done"),
            "coproc" => Some("\n"),
            _ => None,
        };
        let closes = expected_closers.last() == Some(&text)
            && (may_close || matches!(text, ")" | "]]" | "\n"));
        if closes {
            expected_closers.pop();
            while expected_closers
                .pop_if(|last| text == "]]" && *last == text)
                .is_some()
            {}
        }
        expected_closers.extend(closer);
        if expected_closers.len() > MAX_NESTING {
            return Err(TooComplex::Nesting);
        }
        let doublings = expected_closers
            .iter()
            .filter(|closer| matches!(**closer, ")" | "esac"));
        budget.spend(TOKEN_COST << doublings.count())?;

        if let Token::Operator(..) = token {
            may_open = !text.contains(['<', '>']);
            in_header = false;
            may_close = may_open && !matches!(text, "|" | "(");
        } else {
            in_header |= may_open && matches!(text, "for" | "function" | "coproc" | "time");
            may_open &= in_header
                || closer.is_some()
                || closes
                || matches!(text, "then" | "elif" | "else" | "do" | "!");
            may_close = closes;
        }
    }
    Ok(())
}

/// The parser tries any word like `name[…` as an array assignment, in exponential time, and panics
/// on a huge number before a `>`. Empty quotes in front stop both, and leave the word's value alone.
fn prefix_risky_word(token: &mut Token) {
    let Token::Word(word, _) = token else { return };
    let has_subscript = word.split_once('[').is_some_and(|(name, _)| is_name(name));
    let is_huge = word.bytes().all(|byte| byte.is_ascii_digit()) && word.parse::<i32>().is_err();
    if has_subscript || is_huge {
        word.insert_str(0, "''");
    }
}

/// The words between each two operators that are not redirections.
fn commands(tokens: &[Token]) -> Vec<Vec<String>> {
    let words = |command: &[Token]| {
        command
            .iter()
            .map(|token| token.to_str().to_owned())
            .collect()
    };
    tokens
        .split(|token| matches!(token, Token::Operator(text, _) if !text.contains(['<', '>'])))
        .map(words)
        .collect()
}
