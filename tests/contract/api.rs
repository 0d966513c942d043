//! A stand-in for the Messages API on loopback: it plays a script and records what it is sent.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

/// A tool that the model asks Claude Code to run.
#[derive(Clone, Debug)]
pub struct ToolCall {
    name: &'static str,
    input: Value,
}

impl ToolCall {
    pub fn new(name: &'static str, input: Value) -> Self {
        Self { name, input }
    }

    pub fn read(file: impl AsRef<std::path::Path>) -> Self {
        Self::new("Read", json!({ "file_path": file.as_ref() }))
    }

    pub fn write(file: impl AsRef<std::path::Path>, content: &str) -> Self {
        Self::new(
            "Write",
            json!({ "file_path": file.as_ref(), "content": content }),
        )
    }

    pub fn bash(command: &str) -> Self {
        Self::new("Bash", json!({ "command": command }))
    }
}

/// What Claude Code told the model about one tool call.
#[derive(Debug)]
pub struct ToolResult {
    pub failed: bool,
    pub text: String,
}

/// Everything that reached the API.
#[derive(Debug, Default)]
pub struct Recording {
    pub requests: Vec<String>,
    /// In the order of the script.
    pub results: Vec<ToolResult>,
}

/// One conversation's server. Each has its own port, so any number can run at once.
pub struct Api {
    server: Arc<Server>,
    thread: Option<JoinHandle<Recording>>,
}

impl Api {
    /// Answers each turn with the next call of `script`, and then with a text.
    pub fn start(script: Vec<ToolCall>) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let serving = Arc::clone(&server);
        let thread = Some(thread::spawn(move || serve(&serving, &script)));
        Self { server, thread }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub fn finish(mut self) -> Recording {
        let thread = self.thread.take().unwrap();
        drop(self);
        thread.join().unwrap()
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(server: &Server, script: &[ToolCall]) -> Recording {
    // A resumed conversation holds the ids of an earlier server's calls.
    let conversation = fastrand::u64(..);
    let id = |turn: usize| format!("toolu_{conversation}_{turn}");
    let mut recording = Recording::default();
    for mut request in server.incoming_requests() {
        let body = std::io::read_to_string(request.as_reader()).unwrap_or_default();
        let Ok(message) = serde_json::from_str::<Value>(&body) else {
            let _ = request.respond(Response::empty(404));
            continue;
        };
        recording.requests.push(message.to_string());
        recording
            .results
            .extend(tool_result(&message, &id(recording.results.len())));

        // Requests that offer no tools are Claude Code's own errands, such as a title.
        let offers_tools = message["tools"].get(0).is_some();
        let turn = recording.results.len();
        let call = script.get(turn).filter(|_| offers_tools);
        let stream = event_stream(&message["model"], &id(turn), call);
        let content_type = Header::from_bytes("content-type", "text/event-stream").unwrap();
        let _ = request.respond(Response::from_string(stream).with_header(content_type));
    }
    recording
}

fn tool_result(message: &Value, id: &str) -> Option<ToolResult> {
    let block = message["messages"]
        .as_array()?
        .iter()
        .filter_map(|turn| turn["content"].as_array())
        .flatten()
        .find(|block| block["tool_use_id"] == id)?;
    let content = &block["content"];
    Some(ToolResult {
        failed: block["is_error"] == true,
        text: content
            .as_str()
            .map_or_else(|| content.to_string(), str::to_owned),
    })
}

fn event_stream(model: &Value, id: &str, call: Option<&ToolCall>) -> String {
    let (block, delta, stop_reason) = match call {
        Some(ToolCall { name, input }) => (
            json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
        None => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": "Done." }),
            "end_turn",
        ),
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant",
        "model": model, "content": [], "usage": usage,
    });
    [
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
    .map(|event| {
        format!(
            "event: {}\ndata: {event}\n\n",
            event["type"].as_str().unwrap()
        )
    })
    .concat()
}
