//! memroute can tell that the real Claude Code has started it.

use crate::api::ToolCall;
use crate::claude::on_every_version;

#[test]
fn the_model_sees_its_own_client_and_decides_nothing() {
    on_every_version(|m, claude| {
        let repo = m.routed("api", "acme");
        m.routed("shop", "zebra");
        let with_shell = claude.command(&repo).args(&["--allowedTools", "Bash"]);
        let script = ["memroute list", "memroute unassign"].map(ToolCall::bash);
        claude
            .prompt_with(with_shell, &script)
            .succeeded(&[true, false])
            .sent("only a person")
            .never_sent("zebra");
    });
}
