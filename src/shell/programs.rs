//! How common programs read their arguments. Lists of names and options are separated by spaces.

use std::borrow::Cow;

pub struct CommandSyntax {
    names: &'static str,
    pub operands: Operands,
    pub descends: Descends,
    pub default_operand: DefaultOperand,
    /// Options whose value is not a path.
    pub text_options: &'static str,
    pub path_options: &'static str,
    /// Options that bound how far it descends.
    pub depth_options: &'static str,
}

/// What a program's operands are.
#[derive(PartialEq)]
pub enum Operands {
    Paths,
    Text,
    /// The first is a pattern or a script, unless one of these options is given.
    PatternFirst(&'static str),
    /// The last is written to, and not descended into.
    TargetLast,
    /// Paths, or a program in another language.
    Code,
}

/// What a program reads when it is given no path.
pub enum DefaultOperand {
    Nothing,
    Cwd,
    CwdIfDescending,
    CwdUnlessPiped,
}

/// Whether a program goes into the subfolders of its operands.
pub enum Descends {
    Never,
    Always,
    With(&'static str),
}

/// Any program not listed: each of its words may be a path.
pub const OTHER: CommandSyntax = CommandSyntax {
    names: "",
    operands: Operands::Paths,
    descends: Descends::Never,
    default_operand: DefaultOperand::Nothing,
    text_options: "--message --title --body --description",
    path_options: "",
    depth_options: "",
};

pub const GIT: CommandSyntax = CommandSyntax {
    descends: Descends::With("--no-index"),
    text_options: "-m --message -S -G --grep --author --format --pretty",
    ..OTHER
};

const GREP: CommandSyntax = CommandSyntax {
    names: "grep egrep fgrep ggrep zgrep",
    operands: Operands::PatternFirst("-e --regexp -f --file"),
    descends: Descends::With("-r -R --recursive --dereference-recursive"),
    default_operand: DefaultOperand::CwdIfDescending,
    text_options: "-e --regexp -A -B -C -m -d -D --directories --include --exclude --exclude-dir --context \
        --after-context --before-context --max-count",
    path_options: "-f --file",
    ..OTHER
};

pub const GIT_GREP: CommandSyntax = CommandSyntax {
    descends: Descends::Always,
    ..GREP
};

const WALKER: CommandSyntax = CommandSyntax {
    descends: Descends::Always,
    default_operand: DefaultOperand::Cwd,
    ..OTHER
};
const COPIER: CommandSyntax = CommandSyntax {
    operands: Operands::TargetLast,
    ..OTHER
};

const PROGRAMS: &[CommandSyntax] = &[
    GREP,
    CommandSyntax {
        names: "rg ag ack ugrep rgrep",
        operands: Operands::PatternFirst("-e --regexp -f --file --files"),
        default_operand: DefaultOperand::CwdUnlessPiped,
        text_options: "-e --regexp -A -B -C -m -M -j -E -g --glob --iglob -t --type -T --type-not -r --replace \
            --context --after-context --before-context --max-count --color --sort",
        path_options: "-f --file --ignore-file",
        depth_options: "-d --max-depth",
        ..WALKER
    },
    CommandSyntax {
        names: "fd fdfind",
        operands: Operands::PatternFirst(""),
        text_options: "-e --extension -t --type -E --exclude -S --size -j --changed-within",
        depth_options: "-d --max-depth",
        ..WALKER
    },
    CommandSyntax {
        names: "tree",
        text_options: "-I -P",
        depth_options: "-L",
        ..WALKER
    },
    CommandSyntax {
        names: "du dust ncdu tokei cloc scc",
        text_options: "-d --max-depth --exclude",
        ..WALKER
    },
    CommandSyntax {
        names: "ls dir",
        descends: Descends::With("-R --recursive"),
        ..WALKER
    },
    CommandSyntax {
        names: "eza exa lsd",
        descends: Descends::With("-R --recurse -T --tree"),
        depth_options: "-L --level",
        ..WALKER
    },
    CommandSyntax {
        names: "cp scp rsync",
        descends: Descends::With("-r -R -a --recursive --archive"),
        text_options: "-e --exclude --include",
        ..COPIER
    },
    CommandSyntax {
        names: "mv ditto",
        descends: Descends::Always,
        ..COPIER
    },
    CommandSyntax {
        names: "rm diff zip gzip chmod chown chgrp",
        descends: Descends::With("-r -R --recursive --recurse-paths"),
        ..OTHER
    },
    CommandSyntax {
        names: "7z 7za",
        descends: Descends::Always,
        ..OTHER
    },
    CommandSyntax {
        names: "sed gsed awk gawk",
        operands: Operands::PatternFirst("-e --expression -f --file"),
        text_options: "-e --expression -F -v",
        path_options: "-f --file",
        ..OTHER
    },
    CommandSyntax {
        names: "python python3 node ruby perl php deno bun",
        operands: Operands::Code,
        ..OTHER
    },
    CommandSyntax {
        names: "gh glab",
        text_options: "-t --title -b --body -m --message --description --notes",
        ..OTHER
    },
    CommandSyntax {
        names: ": true false basename ssh tr export unset alias which type",
        operands: Operands::Text,
        ..OTHER
    },
];

/// Programs that print the names in a folder.
pub const LISTERS: &str = "ls dir eza exa lsd";
/// Programs that print some or all of the lines of their input.
pub const FILTERS: &str = "cat egrep fgrep grep head rg sort tac tail tee uniq";

pub fn named(name: &str) -> &'static CommandSyntax {
    PROGRAMS
        .iter()
        .find(|program| listed(program.names, name))
        .unwrap_or(&OTHER)
}

/// A program that runs another.
pub struct Wrapper {
    names: &'static str,
    /// Options that take a value.
    pub valued: &'static str,
    /// Options that name the folder to run in.
    pub enters: &'static str,
    /// How many operands of its own come before the command.
    pub operands: usize,
    /// Whether the command runs in this shell, so that a `cd` lasts.
    pub is_builtin: bool,
}

const WRAPPER: Wrapper = Wrapper {
    names: "",
    valued: "",
    enters: "",
    operands: 0,
    is_builtin: false,
};

const WRAPPERS: &[Wrapper] = &[
    // Reserved words get here only from a script that did not parse.
    Wrapper {
        names: "command builtin exec time noglob if then elif else while until do !",
        is_builtin: true,
        ..WRAPPER
    },
    Wrapper {
        names: "sudo doas",
        valued: "-u --user -g --group -p -D --chdir",
        enters: "-D --chdir",
        ..WRAPPER
    },
    Wrapper {
        names: "env",
        valued: "-u --unset -C --chdir",
        enters: "-C --chdir",
        ..WRAPPER
    },
    Wrapper {
        names: "timeout gtimeout",
        valued: "-s --signal -k --kill-after",
        operands: 1,
        ..WRAPPER
    },
    Wrapper {
        names: "xargs",
        valued: "-I -J -n -P -L -s -d -E -a --arg-file",
        ..WRAPPER
    },
    Wrapper {
        names: "nice ionice nohup setsid stdbuf caffeinate busybox watch",
        valued: "-n -c -o -e --interval",
        ..WRAPPER
    },
];

pub fn wrapper(name: &str) -> Option<&'static Wrapper> {
    WRAPPERS.iter().find(|wrapper| listed(wrapper.names, name))
}

pub fn listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

/// Words read the way `getopt_long` reads them.
#[derive(Default)]
pub struct Arguments<'a> {
    pub options: Vec<(Cow<'a, str>, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// Options may stand anywhere. `valued` lists those that take a value.
    pub fn parse(mut words: &'a [String], valued: &[&str]) -> Self {
        let mut parsed = Self::default();
        while !words.is_empty() {
            let (rest, ended) = parsed.read_options(words, valued);
            let count = if ended { rest.len() } else { rest.len().min(1) };
            let (operands, after) = rest.split_at(count);
            words = after;
            parsed.operands.extend(operands.iter().map(String::as_str));
        }
        parsed
    }

    /// The options before the first operand, and the words from there on.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut parsed = Self::default();
        let (rest, _) = parsed.read_options(words, &[valued]);
        (parsed, rest)
    }

    pub fn has(&self, options: &str) -> bool {
        self.options
            .iter()
            .any(|(option, _)| listed(options, option))
    }

    pub fn values(&self, options: &str) -> impl Iterator<Item = &'a str> {
        self.options
            .iter()
            .filter(move |(option, _)| listed(options, option))
            .filter_map(|(_, value)| *value)
    }

    /// Returns the words left, and whether a `--` ended the options.
    fn read_options(&mut self, words: &'a [String], valued: &[&str]) -> (&'a [String], bool) {
        let takes_value = |option: &str| valued.iter().any(|list| listed(list, option));
        let mut words = words.iter();
        while let Some(word) = words
            .as_slice()
            .first()
            .filter(|word| word.starts_with('-') && word.len() > 1)
        {
            words.next();
            let mut next = || words.next().map(String::as_str);
            if word == "--" {
                return (words.as_slice(), true);
            } else if !word.starts_with("--") {
                for (at, letter) in word.char_indices().skip(1) {
                    let (option, rest) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
                    // An option that is not listed still shows its value when that is a path: `-I/usr`.
                    let has_value = takes_value(&option) || rest.starts_with(['/', '=']);
                    if !has_value {
                        self.options.push((option.into(), None));
                        continue;
                    }
                    let value = match rest {
                        "" => next(),
                        attached => Some(attached.trim_start_matches('=')),
                    };
                    self.options.push((option.into(), value));
                    break;
                }
            } else if let Some((option, value)) = word.split_once('=') {
                self.options.push((option.into(), Some(value)));
            } else {
                let value = if takes_value(word) { next() } else { None };
                self.options.push((word.into(), value));
            }
        }
        (words.as_slice(), false)
    }
}
