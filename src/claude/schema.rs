//! The keys whose wrong type makes Claude Code drop a whole settings file.

use serde_json::Value;

#[derive(Clone, Copy)]
enum Kind {
    Flag,
    List,
    Number,
    Object,
    Text,
}

const KEYS: &[(&str, Kind)] = &[
    ("", Kind::Object),
    ("/apiKeyHelper", Kind::Text),
    ("/autoMemoryDirectory", Kind::Text),
    ("/autoMemoryEnabled", Kind::Flag),
    ("/cleanupPeriodDays", Kind::Number),
    ("/disableAllHooks", Kind::Flag),
    ("/env", Kind::Object),
    ("/hooks", Kind::Object),
    ("/model", Kind::Text),
    ("/permissions", Kind::Object),
    ("/permissions/additionalDirectories", Kind::List),
    ("/permissions/allow", Kind::List),
    ("/permissions/ask", Kind::List),
    ("/permissions/deny", Kind::List),
];

/// The JSON pointer of the first such key, and what is wrong with it.
pub fn violation(settings: &Value) -> Option<(String, String)> {
    KEYS.iter().find_map(|(pointer, kind)| {
        let value = settings.pointer(pointer)?;
        let (fits, noun) = match kind {
            Kind::Flag => (value.is_boolean(), "true or false"),
            Kind::List => (value.is_array(), "a list"),
            Kind::Number => (value.is_number(), "a number"),
            Kind::Object => (value.is_object(), "an object"),
            Kind::Text => (value.is_string(), "a string"),
        };
        let key = pointer.get(1..).map_or("the file".into(), |key| format!("`{}`", key.replace('/', ".")));
        (!fits).then(|| ((*pointer).to_owned(), format!("{key} is not {noun}")))
    })
}
