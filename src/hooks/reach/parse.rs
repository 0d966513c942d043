//! Runs brush-parser within bounds. By itself it recurses without limit, and it reads what is inside
//! each `(` and `case` twice over.

use std::panic::catch_unwind;

use brush_parser::ast::Program;
use brush_parser::{ParserOptions, Token, parse_tokens, uncached_tokenize_str};

use super::expand::is_name;
use super::limits::{Budget, MAX_COMMAND_BYTES, MAX_NESTING, MAX_SUBSTITUTIONS, TooComplex};

const STACK_PER_SUBSTITUTION: usize = 32 * 1024;

pub enum Parsed {
    Program(Program),
    /// The words of each command in a script that is not Bash. It may be zsh, or run up to its error.
    Commands(Vec<Vec<String>>),
}

pub fn parse(script: &str, budget: &mut Budget) -> Result<Parsed, TooComplex> {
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
    tokens.iter_mut().for_each(disarm);
    Ok(parse_tokens(&tokens, &options)
        .map_or_else(|_| Parsed::Commands(commands(&tokens)), Parsed::Program))
}

/// The tokenizer goes one call deeper for each open substitution, so many get a stack to match.
fn tokenize(script: &str, options: &ParserOptions) -> Result<Option<Vec<Token>>, TooComplex> {
    let substitutions = script
        .as_bytes()
        .windows(2)
        .filter(|pair| matches!(pair, [b'$', b'(' | b'{' | b'[']))
        .count();
    if substitutions > MAX_SUBSTITUTIONS {
        return Err(TooComplex::Substitutions);
    }
    // It never returns from an empty here-document tag on an unended last line. A `\` may take one end.
    let script = format!("{script}\n\n");
    // It panics on some substitutions in such a tag, which no working script has.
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

/// Follows the nesting of compound commands, and pays for each token as often as it may be read.
fn check_nesting(tokens: &[Token], budget: &mut Budget) -> Result<(), TooComplex> {
    const TOKEN_COST: usize = 16;
    let mut awaited: Vec<&str> = Vec::new();
    let (mut may_open, mut may_close, mut in_header) = (true, true, false);
    for token in tokens {
        let text = token.to_str();
        let in_test = awaited.contains(&"]]");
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
        let closes =
            awaited.last() == Some(&text) && (may_close || matches!(text, ")" | "]]" | "\n"));
        if closes {
            awaited.pop();
            while awaited
                .pop_if(|last| text == "]]" && *last == text)
                .is_some()
            {}
        }
        awaited.extend(closer);
        if awaited.len() > MAX_NESTING {
            return Err(TooComplex::Nesting);
        }
        budget.spend(
            TOKEN_COST
                << awaited
                    .iter()
                    .filter(|closer| matches!(**closer, ")" | "esac"))
                    .count(),
        )?;

        // A reserved word is one only where a command could start.
        if let Token::Operator(..) = token {
            (may_open, in_header) = (!text.contains(['<', '>']), false);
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
fn disarm(token: &mut Token) {
    let Token::Word(word, _) = token else { return };
    let has_subscript = word.split_once('[').is_some_and(|(name, _)| is_name(name));
    let is_huge = word.bytes().all(|byte| byte.is_ascii_digit()) && word.parse::<i32>().is_err();
    if has_subscript || is_huge {
        word.insert_str(0, "''");
    }
}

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
