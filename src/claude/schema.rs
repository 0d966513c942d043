//! The keys whose wrong value makes Claude Code drop a whole settings file.
//!
//! A contract test tries every key here on the real Claude Code. Between two tested versions that
//! differ, the file counts as dropped, so that no route is called sound on a guess.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use serde_json::Value;

use super::Version;
use super::shape::Shape::{
    self, Any, Either, Flag, List, Map, Null, Object, Such, Text, Typed, Word,
};
use crate::text::printable;

const FIRST: Version = Version(0, 0, 0);
const LAST: Version = Version(u32::MAX, 0, 0);
const ALWAYS: Range<Version> = FIRST..LAST;

const fn before(patch: u32) -> Range<Version> {
    FIRST..Version(2, 1, patch)
}

const fn after(patch: u32) -> Range<Version> {
    Version(2, 1, patch + 1)..LAST
}

const OBJECT: Shape = Object(&[]);
const TEXTS: Shape = List(&Text);
const COUNT: Shape = Such(
    |it| it.as_f64().is_some_and(|it| it > 0.0 && it.fract() == 0.0),
    "a whole number above 0",
);
const SECONDS: Shape = Such(
    |it| it.as_f64().is_some_and(|it| it > 0.0),
    "a number above 0",
);
const SHARE: Shape = Such(
    |it| it.as_f64().is_some_and(|it| (0.0..=1.0).contains(&it)),
    "a number from 0 to 1",
);
const COMMAND: Shape = Typed(&[("command", &[("command", Text)])]);
const MODES: [&str; 7] = [
    "manual",
    "default",
    "acceptEdits",
    "plan",
    "auto",
    "dontAsk",
    "bypassPermissions",
];

const HOOK: Shape = Typed(&[
    (
        "command",
        &[("command", Text), ("timeout?", SECONDS), ("async?", Flag)],
    ),
    ("prompt", &[("prompt", Text), ("timeout?", SECONDS)]),
    ("agent", &[("prompt", Text), ("timeout?", SECONDS)]),
    ("http", &[("url", Text), ("timeout?", SECONDS)]),
    (
        "mcp_tool",
        &[("server", Text), ("tool", Text), ("timeout?", SECONDS)],
    ),
]);
const HOOKS: Shape = List(&Object(&[("matcher?", Text), ("hooks", List(&HOOK))]));
const MISPLACED_EVENT: Shape = Such(
    |it| it.is_null() || it.as_array().is_some_and(Vec::is_empty),
    "where it belongs, directly under `hooks`",
);
const NO_LIST_OF_HOOKS: Shape = Such(|it| !it[0].is_object(), "an object");

/// The versions that check, the shape that they want, and the keys that must have it.
#[rustfmt::skip]
const RULES: &[Rule] = &[
    (ALWAYS, OBJECT,
        "env permissions remote sandbox sandbox.filesystem sandbox.network voice worktree"),
    (ALWAYS, Text,
        "advisorModel agent apiKeyHelper attribution.commit attribution.pr autoMemoryDirectory awsAuthRefresh \
         awsCredentialExport gcpAuthRefresh language minimumVersion model otelHeadersHelper outputStyle \
         plansDirectory prUrlTemplate"),
    (ALWAYS, Flag,
        "alwaysThinkingEnabled autoCompactEnabled autoDreamEnabled autoMemoryEnabled autoScrollEnabled \
         awaySummaryEnabled disableAllHooks fastMode includeCoAuthoredBy includeGitInstructions \
         prefersReducedMotion promptSuggestionEnabled respectGitignore sandbox.allowUnsandboxedCommands \
         sandbox.autoAllowBashIfSandboxed sandbox.enableWeakerNestedSandbox sandbox.enabled \
         sandbox.failIfUnavailable showClearContextOnPlanAccept showThinkingSummaries showTurnDuration \
         spinnerTipsEnabled syntaxHighlightingDisabled terminalProgressBarEnabled verbose"),
    (ALWAYS, List(&Any), "permissions.allow permissions.ask permissions.deny"),
    (ALWAYS, TEXTS,
        "allowedHttpHookUrls availableModels claudeMdExcludes companyAnnouncements httpHookAllowedEnvVars \
         permissions.additionalDirectories sandbox.excludedCommands sandbox.filesystem.allowWrite \
         sandbox.filesystem.denyRead sandbox.filesystem.denyWrite sandbox.network.allowedDomains \
         worktree.sparsePaths worktree.symlinkDirectories"),
    (ALWAYS, COUNT, "cleanupPeriodDays"),
    (ALWAYS, SHARE, "feedbackSurveyRate"),
    (ALWAYS, COMMAND, "fileSuggestion statusLine"),
    (ALWAYS, Such(Value::is_number, "a number"), "statusLine.padding"),
    (ALWAYS, Map(&Text), "modelOverrides"),
    (ALWAYS, Map(&TEXTS), "sandbox.ignoreViolations"),
    (ALWAYS, Map(&Either(&[Flag, TEXTS])), "enabledPlugins"),
    (ALWAYS, Map(&Word(&["on", "name-only", "user-invocable-only", "off"])), "skillOverrides"),
    (ALWAYS, Object(&[("mode", Word(&["append", "replace"])), ("verbs", TEXTS)]), "spinnerVerbs"),
    (ALWAYS, Either(&[Text, TEXTS]), "disabledMcpjsonServers enabledMcpjsonServers forceLoginOrgUUID"),
    (ALWAYS, Either(&[OBJECT, Flag]), "attribution"),
    (ALWAYS, Either(&[Flag, Null]), NULLABLE_FLAGS),
    (ALWAYS, Word(&MODES), "permissions.defaultMode"),
    (ALWAYS, Word(&["disable"]), "permissions.disableAutoMode permissions.disableBypassPermissionsMode"),
    (ALWAYS, Word(&["latest", "stable", "rc"]), "autoUpdatesChannel"),
    (ALWAYS, Word(&["bash", "powershell"]), "defaultShell"),
    (ALWAYS, Word(&["default", "fullscreen"]), "tui"),
    (ALWAYS, Text, "$schema"),
    (ALWAYS, Either(&[HOOKS, Any]), GUARDING_EVENTS),

    (before(210), Word(&["https://json.schemastore.org/claude-code-settings.json"]), "$schema"),
    (before(210), Word(MODES.split_at(1).1), "permissions.defaultMode"),
    (before(210), Word(&["claudeai", "console"]), "forceLoginMethod"),
    (before(210), List(&OBJECT), "allowedMcpServers deniedMcpServers"),
    (before(250), Map(&Object(&[("source", OBJECT)])), "extraKnownMarketplaces"),
    (before(250), Object(&[("tips", TEXTS)]), "spinnerTipsOverride"),
    (before(257), Either(&[HOOKS, Any]), OTHER_EVENTS),
    (before(358), OBJECT, "attribution"),
    (before(358), Flag, NULLABLE_FLAGS),
    (before(358), TEXTS, "disabledMcpjsonServers enabledMcpjsonServers"),
    (before(358), COMMAND, "subagentStatusLine"),

    (after(144), TEXTS, "fallbackModel"),
    (after(250), Flag, "permissions.blockReadsOutsideWorkingDirectories"),
    (after(250), Either(&[HOOKS, Null]), GUARDING_EVENTS),
    (after(250), MISPLACED_EVENT, "PermissionRequest PreToolUse hooks.hooks.PreToolUse permissions.PreToolUse"),
    (after(250), NO_LIST_OF_HOOKS, "hooks"),
];

const NULLABLE_FLAGS: &str = "allowManagedHooksOnly disableRemoteControl disableSkillShellExecution \
    enableAllProjectMcpServers fastModePerSessionOptIn fileCheckpointingEnabled remoteControlAtStartup \
    skipDangerousModePermissionPrompt skipWebFetchPreflight";

const GUARDING_EVENTS: &str = "hooks.PermissionRequest hooks.PreToolUse";

const OTHER_EVENTS: &str = "hooks.ConfigChange hooks.CwdChanged hooks.Elicitation hooks.ElicitationResult \
    hooks.FileChanged hooks.InstructionsLoaded hooks.Notification hooks.PermissionDenied hooks.PostCompact \
    hooks.PostToolBatch hooks.PostToolUse hooks.PostToolUseFailure hooks.PreCompact hooks.SessionEnd \
    hooks.SessionStart hooks.Setup hooks.Stop hooks.StopFailure hooks.SubagentStart hooks.SubagentStop \
    hooks.TaskCompleted hooks.TaskCreated hooks.TeammateIdle hooks.UserPromptExpansion hooks.UserPromptSubmit \
    hooks.WorktreeCreate hooks.WorktreeRemove";

type Rule = (Range<Version>, Shape, &'static str);

/// The rules for one key each, by the top-level member that holds it. A file has few of those.
static BY_MEMBER: LazyLock<HashMap<&str, Vec<Rule>>> = LazyLock::new(|| {
    let mut by_member: HashMap<_, Vec<_>> = HashMap::new();
    for (versions, shape, keys) in RULES {
        for key in keys.split(' ') {
            by_member
                .entry(key.split('.').next().unwrap_or(key))
                .or_default()
                .push((versions.clone(), *shape, key));
        }
    }
    by_member
});

/// Every key that has a rule, with a dot between the parts of a nested one. Some come twice.
pub fn checked_keys() -> impl Iterator<Item = &'static str> {
    RULES.iter().flat_map(|(_, _, keys)| keys.split(' '))
}

/// The JSON pointer of the first value that makes `version` drop the file, and what is wrong with
/// it. Without a version, the first that makes every version drop it.
pub(super) fn violation(settings: &Value, version: Option<Version>) -> Option<(String, String)> {
    let Some(members) = settings.as_object() else {
        return Some((String::new(), "the file is not an object".into()));
    };
    let applies = |versions: &Range<Version>| {
        version.map_or(*versions == ALWAYS, |it| versions.contains(&it))
    };
    let keys = members
        .keys()
        .filter_map(|member| BY_MEMBER.get(member.as_str()))
        .flatten();
    let misfit = keys
        .filter(|(versions, ..)| applies(versions))
        .find_map(|(_, shape, key)| {
            let value = key
                .split('.')
                .try_fold(settings, |parent, name| parent.get(name))?;
            Some(
                key.rsplit('.')
                    .fold(shape.misfit(value)?, |misfit, name| misfit.under(name)),
            )
        })?;
    let key: Vec<_> = misfit
        .at
        .tokens()
        .map(|token| token.decoded().into_owned())
        .collect();
    Some((
        misfit.at.to_string(),
        format!("`{}` {}", printable(&key.join(".")), misfit.complaint),
    ))
}
