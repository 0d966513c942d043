//! What one command touches, given its expanded words.

use std::path::{Path, is_separator};

use super::interpreter::Shell;
use super::limits::Result;
use super::programs::{self, Arguments, CommandSyntax, DefaultOperand, Descends, Operands};
use super::word::{self, ANY, NAME, UNKNOWN};
use super::{Extent, cmd};

/// A bound on a search that is this deep is as good as none.
const MAX_FIND_LEVELS: usize = 32;

impl Shell<'_> {
    /// Records what the command touches, and applies its effect on the folder and the variables.
    pub fn run(&mut self, words: &[String]) -> Result {
        self.output.clear();
        let Some((path, arguments)) = words.split_first() else {
            return Ok(());
        };
        self.budget.spend(words.len())?;
        if path.contains(is_separator) {
            self.reach(path, Extent::Itself)?;
        }
        // Windows and macOS find a program in any letter case.
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let name = name.to_ascii_lowercase();
        let name = name.trim_end_matches(".exe");
        let operands = || {
            arguments
                .iter()
                .filter(|word| !word.starts_with('-') || *word == "-")
        };
        match name {
            "cd" | "pushd" => self.change_folder(operands().next(), name == "pushd")?,
            "popd" => {
                if let Some(folder) = self.scope.pushed.pop() {
                    self.enter(&folder)?;
                }
            }
            "echo" | "printf" => {
                let formats = if name == "printf" { 1 } else { 0 };
                self.output = operands().skip(formats).cloned().collect();
            }
            "pwd" => self.output = vec![self.scope.cwd.clone()],
            "realpath" | "readlink" => self.output = operands().cloned().collect(),
            "dirname" => self.output = operands().map(|path| format!("{path}/..")).collect(),
            "read" => {
                let value = word::one_of(self.input.as_deref().unwrap_or_default());
                for name in operands() {
                    self.budget.spend(value.len())?;
                    self.set(name, value.trim());
                }
            }
            "eval" => self.script(&word::as_script(&arguments.join(" ")))?,
            "bash" | "sh" | "zsh" | "dash" | "ksh" => {
                self.subshell(|shell| shell.shell(arguments))?
            }
            "powershell" | "pwsh" => self.subshell(|shell| shell.start_powershell(arguments))?,
            "cmd" => self.subshell(|shell| shell.cmd(arguments))?,
            _ if programs::listed(cmd::PROGRAMS, name) => self.windows_program(name, arguments)?,
            "git" => self.subshell(|shell| shell.git(arguments))?,
            "find" => self.find(arguments)?,
            "tar" | "gtar" | "bsdtar" => self.subshell(|shell| shell.tar(arguments))?,
            _ => match programs::wrapper(name) {
                Some(wrapper) => self.nested(|shell| shell.wrapped(name, wrapper, arguments))?,
                None => {
                    self.program(programs::named(name), arguments)?;
                    if programs::listed(programs::LISTERS, name) {
                        self.output = listing(arguments);
                    } else if programs::listed(programs::FILTERS, name) {
                        self.output = self.input.clone().unwrap_or_default();
                    }
                }
            },
        }
        Ok(())
    }

    pub fn change_folder(&mut self, folder: Option<&String>, pushes: bool) -> Result {
        let folder = match folder.map(String::as_str) {
            None => self.variable("HOME"),
            Some("-") => self.variable("OLDPWD"),
            Some(folder) => Some(folder.to_owned()),
        };
        let folder = folder.unwrap_or(UNKNOWN.into());
        if pushes {
            self.scope.pushed.push(self.scope.cwd.as_str().into());
        }
        self.reach(&folder, Extent::Itself)?;
        self.enter(&folder)
    }

    /// A command that runs the rest of its words as another.
    fn wrapped(&mut self, name: &str, wrapper: &programs::Wrapper, arguments: &[String]) -> Result {
        let (options, rest) = Arguments::leading(arguments, wrapper.valued);
        let is_setting = |word: &&String| {
            word.split_once('=')
                .is_some_and(|(name, _)| super::expand::is_name(name))
        };
        let (settings, rest) = rest.split_at(rest.iter().take_while(is_setting).count());
        let mut words = rest.get(wrapper.operands..).unwrap_or_default().to_vec();
        if name == "xargs" {
            words = self.xargs_command(&options, words)?;
        }
        let mut run = |shell: &mut Self| {
            for (name, value) in settings
                .iter()
                .filter_map(|setting| setting.split_once('='))
            {
                shell.set(name, &shell.with_home(value));
            }
            options
                .values(wrapper.enters)
                .try_for_each(|folder| shell.enter(folder))?;
            options
                .values("-a --arg-file")
                .try_for_each(|file| shell.reach(file, Extent::Itself))?;
            match name {
                "watch" => shell.script(&word::as_script(&words.join(" "))),
                _ => shell.run(&std::mem::take(&mut words)),
            }
        };
        if wrapper.is_builtin {
            run(self)
        } else {
            self.subshell(run)
        }
    }

    /// The command that `xargs` makes of `words` and its input, which that command then cannot read.
    fn xargs_command(
        &mut self,
        options: &Arguments,
        mut words: Vec<String>,
    ) -> Result<Vec<String>> {
        let input = self.input.take().unwrap_or_default();
        let items = input.iter().flat_map(|text| text.split_whitespace());
        let items: Vec<String> = items.map(str::to_owned).collect();
        let placeholder = (options.values("-I -J --replace").last())
            .or(options.has("-i --replace").then_some("{}"));
        if let Some(placeholder) = placeholder {
            return self.filled_in(&words, placeholder, &items);
        }
        words.extend(items);
        // There may be operands that are not known, so the command does not fall back on the folder.
        words.push(UNKNOWN.into());
        Ok(words)
    }

    /// The words, with any one of `values` in the place of each `placeholder`.
    fn filled_in(
        &mut self,
        words: &[String],
        placeholder: &str,
        values: &[String],
    ) -> Result<Vec<String>> {
        let value = word::one_of(values);
        let mut filled = Vec::new();
        for word in words {
            let count = word.matches(placeholder).count();
            self.budget.spend(count.saturating_mul(value.len()))?;
            filled.push(word.replace(placeholder, &value));
        }
        Ok(filled)
    }

    /// Another shell, whose script is after `-c` or on its input.
    fn shell(&mut self, arguments: &[String]) -> Result {
        let (options, operands) = Arguments::leading(arguments, "-o -O --rcfile");
        let script = match operands.split_first() {
            Some((script, parameters)) if options.has("-c") => {
                for (number, value) in parameters.iter().enumerate() {
                    self.set(&number.to_string(), value);
                }
                self.set("@", &word::one_of(parameters.get(1..).unwrap_or_default()));
                script.clone()
            }
            Some(_) => return self.program(&programs::OTHER, operands),
            None => self.input.take().unwrap_or_default().join(" "),
        };
        self.script(&word::as_script(&script))
    }

    fn git(&mut self, arguments: &[String]) -> Result {
        let (options, rest) =
            Arguments::leading(arguments, "-C -c --git-dir --work-tree --namespace");
        options
            .values("-C")
            .try_for_each(|folder| self.enter(&self.with_home(folder)))?;
        let mut repositories: Vec<_> = options
            .values("--git-dir --work-tree")
            .map(|path| self.with_home(path))
            .collect();
        repositories.extend(self.variable("GIT_DIR"));
        repositories.push(".".to_owned());
        repositories
            .iter()
            .try_for_each(|path| self.reach(path, Extent::Repository))?;
        match rest.split_first() {
            Some((verb, rest)) if verb == "grep" => self.program(&programs::GIT_GREP, rest),
            Some((_, rest)) => self.program(&programs::GIT, rest),
            None => Ok(()),
        }
    }

    fn find(&mut self, arguments: &[String]) -> Result {
        let is_flag = |word: &&String| {
            matches!(
                word.as_str(),
                "-H" | "-L" | "-P" | "-E" | "-s" | "-x" | "--"
            )
        };
        let arguments = &arguments[arguments.iter().take_while(is_flag).count()..];
        let starts_tests = |word: &String| word.starts_with('-') || word == "(" || word == "!";
        let (roots, tests) = arguments.split_at(
            arguments
                .iter()
                .position(starts_tests)
                .unwrap_or(arguments.len()),
        );
        let runs = |word: &String| matches!(word.as_str(), "-exec" | "-execdir" | "-ok" | "-okdir");
        let extent = levels(
            tests
                .windows(2)
                .find(|pair| pair[0] == "-maxdepth")
                .map(|pair| pair[1].as_str()),
        );
        let roots = if roots.is_empty() {
            &[".".to_owned()]
        } else {
            roots
        };
        roots.iter().try_for_each(|root| self.reach(root, extent))?;
        // A search without a bound has already reached all that it can find.
        let mut found = Vec::new();
        if let Extent::Levels(levels @ ..MAX_FIND_LEVELS) = extent {
            let names = tests.windows(2).filter(|pair| pair[0] == "-name");
            let name = match names.collect::<Vec<_>>()[..] {
                [pair]
                    if !tests
                        .iter()
                        .any(|word| programs::listed("! -not -o -or", word)) =>
                {
                    word::matching_hidden_files(&pair[1])
                }
                _ => NAME.into(),
            };
            for root in roots {
                self.budget.spend(name.len() + levels)?;
                found.push(format!(
                    "{root}/{}{name}",
                    format!("{NAME}/").repeat(levels)
                ));
            }
        }
        for action in tests.split(|word| word == ";" || word == "+") {
            if let Some(start) = action.iter().position(runs) {
                let words = self.filled_in(&action[start + 1..], "{}", &found)?;
                self.nested(|shell| shell.subshell(|shell| shell.run(&words)))?;
            }
        }
        self.output = found;
        Ok(())
    }

    fn tar(&mut self, arguments: &[String]) -> Result {
        let mut arguments = arguments.to_vec();
        if let Some(letters) = arguments.first_mut().filter(|word| !word.starts_with('-')) {
            // In the old style, `tar cfz`, a letter that takes a value need not come last.
            *letters = format!(
                "-{}{}",
                letters.replace('f', ""),
                if letters.contains('f') { "f" } else { "" }
            );
        }
        let parsed = Arguments::parse(
            &arguments,
            &["-f --file -C --directory -T --files-from -X --exclude"],
        );
        parsed
            .values("-f --file -T --files-from -X")
            .try_for_each(|file| self.path(file, Extent::Itself))?;
        let extent = if parsed.has("-c --create -r --append -u --update") {
            Extent::Tree
        } else {
            Extent::Itself
        };
        for folder in parsed.values("-C --directory") {
            self.path(folder, Extent::Itself)?;
            self.enter(&self.with_home(folder))?;
        }
        parsed
            .operands
            .iter()
            .try_for_each(|operand| self.reach(operand, extent))
    }

    /// A program that is described in the table of `programs`.
    fn program(&mut self, program: &CommandSyntax, arguments: &[String]) -> Result {
        if program.operands == Operands::Text {
            return Ok(());
        }
        let parsed = Arguments::parse(
            arguments,
            &[
                program.text_options,
                program.path_options,
                program.depth_options,
            ],
        );
        for (option, value) in &parsed.options {
            if let Some(value) = value.filter(|_| !programs::listed(program.text_options, option)) {
                self.path(value, Extent::Itself)?;
            }
        }
        let extent = match program.descends {
            Descends::With(flags)
                if !parsed.has(flags)
                    && !parsed
                        .values("-d --directories")
                        .any(|how| how == "recurse") =>
            {
                Extent::Itself
            }
            Descends::Never => Extent::Itself,
            _ => levels(parsed.values(program.depth_options).last()),
        };
        let mut operands = &parsed.operands[..];
        match program.operands {
            Operands::PatternFirst(unless) if !parsed.has(unless) => {
                operands = operands.get(1..).unwrap_or_default()
            }
            Operands::TargetLast if !parsed.has("--target-directory") => {
                if let [sources @ .., target] = operands {
                    self.path(target, Extent::Itself)?;
                    operands = sources;
                }
            }
            Operands::Code => {
                let input = self.input.clone().unwrap_or_default();
                arguments
                    .iter()
                    .chain(&input)
                    .try_for_each(|code| self.string_literals(code))?;
            }
            _ => {}
        }
        let reads_cwd = match program.default_operand {
            DefaultOperand::Nothing => false,
            DefaultOperand::Cwd => true,
            DefaultOperand::CwdIfDescending => extent != Extent::Itself,
            DefaultOperand::CwdUnlessPiped => self.input.is_none(),
        };
        if operands.is_empty() && reads_cwd {
            operands = &["."];
        }
        operands
            .iter()
            .try_for_each(|operand| self.path(operand, extent))
    }

    /// A word that may be a path, or hold one as in `if=PATH`, `@PATH`, `file://PATH` and `PATH:/mount`.
    fn path(&mut self, word: &str, extent: Extent) -> Result {
        self.reach(&self.with_home(word), extent)?;
        let inner = word.strip_prefix("file://").or(word.strip_prefix('@'));
        let inner = inner
            .or(word.split_once('=').map(|(_, value)| value))
            .or(word.split_once(':').map(|(host, _)| host));
        inner.map_or(Ok(()), |inner| self.rooted(inner, extent))
    }

    /// The quoted paths in a program given on the command line or in a here-document.
    fn string_literals(&mut self, code: &str) -> Result {
        code.split(['"', '\''])
            .skip(1)
            .try_for_each(|text| self.rooted(text, Extent::Itself))
    }

    /// Text that is a path only if it plainly starts as one.
    fn rooted(&mut self, text: &str, extent: Extent) -> Result {
        let path = self.with_home(text);
        if Path::new(&path).has_root() || path.starts_with("../") {
            self.reach(&path, extent)
        } else {
            Ok(())
        }
    }
}

/// What `ls` prints: the names in a folder, or with `-d` its operands. A wildcard may match files,
/// which are printed as they are given.
fn listing(arguments: &[String]) -> Vec<String> {
    let parsed = Arguments::parse(arguments, &[]);
    let operands = parsed.operands.iter().map(|operand| operand.to_string());
    if parsed.has("-d --directory") {
        return operands.collect();
    }
    let shows_hidden = parsed.has("-a -A --all --almost-all");
    let name = if shows_hidden { ANY } else { NAME };
    let matches = operands.filter(|operand| word::has_wildcard(operand));
    matches.chain([name.into()]).collect()
}

/// The extent of a search that stops at `depth`. It lists the folders down to one level above that.
fn levels(depth: Option<&str>) -> Extent {
    match depth.map(str::parse::<usize>) {
        Some(Ok(depth)) => Extent::Levels(depth.saturating_sub(1)),
        _ => Extent::Tree,
    }
}
