//! A stand-in for the Messages API on loopback: it plays a script and records what it is sent.

use std::sync::{Arc, Mutex};
use std::thread;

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
#[derive(Clone, Debug)]
pub struct ToolResult {
    pub failed: bool,
    pub text: String,
}

/// Everything that reached the API.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub requests: Vec<String>,
    /// In the order of the script.
    pub results: Vec<ToolResult>,
}

impl Recording {
    pub fn has_sent(&self, text: &str) -> bool {
        self.requests.iter().any(|request| request.contains(text))
    }
}

/// The model's side of a conversation.
#[derive(Default)]
struct Model {
    script: Vec<ToolCall>,
    /// How many calls of the script have been made.
    calls_made: usize,
    has_ended_turn: bool,
    recording: Recording,
}

/// One conversation's server. Each has its own port, so any number can run at once.
pub struct Api {
    server: Arc<Server>,
    model: Arc<Mutex<Model>>,
}

impl Api {
    /// Answers each turn with the next call of `script`, and then with a text.
    pub fn start(script: Vec<ToolCall>) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let model = Arc::new(Mutex::new(Model {
            script,
            ..Model::default()
        }));
        let (serving, playing) = (Arc::clone(&server), Arc::clone(&model));
        thread::spawn(move || serve(&serving, &playing));
        Self { server, model }
    }

    /// Adds the calls for the next prompt.
    pub fn play(&self, script: &[ToolCall]) {
        let mut model = self.model.lock().unwrap();
        model.script.extend_from_slice(script);
        model.has_ended_turn = false;
    }

    /// Whether every call has its result, and the closing text has been sent.
    pub fn has_ended_turn(&self) -> bool {
        self.model.lock().unwrap().has_ended_turn
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub fn recording(&self) -> Recording {
        self.model.lock().unwrap().recording.clone()
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(server: &Server, model: &Mutex<Model>) {
    // A resumed conversation holds the ids of an earlier server's calls.
    let conversation = fastrand::u64(..);
    let id = |turn: usize| format!("toolu_{conversation}_{turn}");
    for mut request in server.incoming_requests() {
        let body = std::io::read_to_string(request.as_reader()).unwrap_or_default();
        let Ok(message) = serde_json::from_str::<Value>(&body) else {
            let _ = request.respond(Response::empty(404));
            continue;
        };
        let mut model = model.lock().unwrap();
        model.recording.requests.push(message.to_string());
        let result = tool_result(&message, &id(model.recording.results.len()));
        model.recording.results.extend(result);

        // Requests that offer no tools are Claude Code's own errands, such as a title. Those that
        // come while a call has no result are a subagent's.
        let turn = model.calls_made;
        let is_main = message["tools"].get(0).is_some() && model.recording.results.len() == turn;
        let call = model.script.get(turn).filter(|_| is_main).cloned();
        model.calls_made += usize::from(call.is_some());
        model.has_ended_turn |= is_main && call.is_none();
        drop(model);

        let stream = event_stream(&message["model"], &id(turn), call.as_ref());
        let content_type = Header::from_bytes("content-type", "text/event-stream").unwrap();
        let _ = request.respond(Response::from_string(stream).with_header(content_type));
    }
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
