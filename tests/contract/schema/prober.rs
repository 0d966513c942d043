//! Asks one running Claude Code whether it loads a settings file, without a start for each file.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::api::ToolCall;
use crate::claude::Claude;
use crate::support::Machine;
use crate::support::layouts::LOCAL;

/// Returns the JSON Schema that Claude Code's `update-config` skill gives to the model.
pub fn published_schema(machine: &Machine, claude: &Claude) -> Value {
    let command = claude
        .command(machine.mkdir("empty"))
        .arg("--allowedTools=Skill");
    let call = ToolCall::new("Skill", json!({ "skill": "update-config" }));
    let conversation = claude.prompt_with(command, &[call]);
    for request in conversation.requests.iter().rev() {
        let request: Value = request.parse().unwrap();
        let messages = request["messages"].as_array().into_iter().flatten();
        for block in messages
            .filter_map(|message| message["content"].as_array())
            .flatten()
        {
            let text = block["text"].as_str().unwrap_or_default();
            if let Some((_, rest)) = text.split_once("Full Settings JSON Schema\n\n```json\n") {
                return rest.split_once("\n```").unwrap().0.parse().unwrap();
            }
        }
    }
    panic!("the skill gave no schema: {:?}", conversation.results);
}

pub struct Prober {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
    file: PathBuf,
    probes: usize,
}

impl Prober {
    pub fn start(machine: &Machine, claude: &Claude) -> Self {
        let file = machine.write(format!("app/{LOCAL}"), "{}");
        let mut child = claude
            .command("app")
            .args(&[
                "-p",
                "--verbose",
                "--input-format=stream-json",
                "--output-format=stream-json",
            ])
            .into_command()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut prober = Self {
            child,
            output,
            file,
            probes: 0,
        };
        assert!(prober.loads(&json!({})) && !prober.loads(&json!({ "model": 1 })));
        prober
    }

    pub fn loads(&mut self, settings: &Value) -> bool {
        // Claude Code keeps unknown keys, so this one shows whether it loaded this very file.
        self.probes += 1;
        let mut marked = settings.clone();
        marked["probe"] = self.probes.into();
        std::fs::write(&self.file, marked.to_string()).unwrap();

        // This request makes Claude Code read its settings files again.
        let request = json!({ "type": "control_request", "request_id": "0", "request": { "subtype": "get_settings" } });
        writeln!(self.child.stdin.as_ref().unwrap(), "{request}").unwrap();
        let response = self
            .output
            .by_ref()
            .map(|line| line.unwrap().parse::<Value>().unwrap())
            .find(|event| event["type"] == "control_response")
            .unwrap_or_else(|| panic!("Claude Code ended on {settings}"));
        response["response"]["response"]["effective"]["probe"] == self.probes
    }
}

impl Drop for Prober {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
