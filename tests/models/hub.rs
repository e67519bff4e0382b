//! Downloading models, from a loopback server that stands in for the Hub.

use super::{asking, with_prompts};
use crate::support::mock::{Mock, Response};
use crate::support::{Run, Sandbox};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
/// A configuration that is refused as soon as it is read, so that no weights are needed.
const CONFIG: &str = r#"{"model_type": "other"}"#;

fn hub(tag: &'static str) -> Mock {
    Mock::start(move |request| match request.path.starts_with("/lab/tiny/") && request.path.ends_with("/config.json") {
        true => Response::new(200, CONFIG).header("x-repo-commit", COMMIT).header("etag", format!("\"{tag}\"")),
        false => Response::new(404, ""),
    })
}

fn run(sandbox: &Sandbox, hub: &Mock, model: &str, flags: &str) -> Run {
    let mut command = sandbox.command(&asking(model, flags));
    command.env_remove("HF_TOKEN").env_remove("HF_HUB_OFFLINE");
    Run::of(command.env("HF_ENDPOINT", &hub.url).env("HF_HUB_CACHE", sandbox.path("hub")))
}

#[test]
fn a_file_is_downloaded_once_into_the_hubs_own_layout() {
    let (sandbox, hub) = (with_prompts(1), hub(COMMIT));
    run(&sandbox, &hub, "local:lab/tiny", "").fails(2, &["`other`", "cannot run embedded"]);
    assert_eq!(sandbox.read(&format!("hub/models--lab--tiny/snapshots/{COMMIT}/config.json")), CONFIG);
    assert_eq!(sandbox.read("hub/models--lab--tiny/refs/main"), COMMIT);
    let calls = hub.calls();
    run(&sandbox, &hub, "local:lab/tiny", "").fails(2, &["`other`"]);
    assert_eq!(hub.calls(), calls);
    run(&sandbox, &hub, "local:lab/tony", "").fails(2, &["no such model"]);
}

#[test]
fn a_download_with_the_wrong_checksum_leaves_nothing() {
    let (sandbox, hub) = (with_prompts(1), hub("0000000000000000000000000000000000000000000000000000000000000000"));
    run(&sandbox, &hub, &format!("local:lab/tiny@{COMMIT}"), "").fails(1, &["checksum"]);
    assert!(sandbox.files("hub").is_empty());
}

#[test]
fn offline_and_planning_download_nothing() {
    let (sandbox, hub) = (with_prompts(1), hub(COMMIT));
    run(&sandbox, &hub, rewardsmith_local::DEFAULT_CHAT, "--plan").ok();
    run(&sandbox, &hub, rewardsmith_local::DEFAULT_CHAT, "--offline").fails(1, &["has not been downloaded"]);
    run(&sandbox, &hub, "local:lab/tiny", "--offline").fails(1, &["lab/tiny@<commit>"]);
    assert_eq!(hub.calls(), 0);
}
