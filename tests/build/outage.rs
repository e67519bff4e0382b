//! A build through a server that fails in every way, killed three times.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use rewardsmith_core::hash;
use serde_json::json;

use crate::support::lab::{Lab, answer};
use crate::support::mock::Response;

const KEY: &str = "sk-test-0123456789abcdef";

fn fault(kind: u64) -> Response {
    let ended =
        |message, reason| Response::json(200, json!({"choices": [{"message": message, "finish_reason": reason}]}));
    match kind {
        0 => Response::new(429, "slow down").header("retry-after-ms", 5),
        1 => Response::new(500, format!("the key {KEY} met an error")).header("retry-after-ms", 5),
        2 => Response::new(0, ""),
        3 => Response::new(200, "<html>a proxy's page</html>"),
        4 => ended(json!({"content": null, "refusal": "no"}), "stop"),
        5 => ended(json!({"content": "{\"paraphrases\": [\"put the"}), "length"),
        6 => ended(json!({"content": ""}), "content_filter"),
        7 => Response::chat(""),
        8 => Response::chat("Certainly! Here you are."),
        9 => Response::chat(json!({"reason": "", "vote": "perhaps"})),
        _ => {
            std::thread::sleep(Duration::from_millis(1200));
            Response::new(0, "")
        }
    }
}

#[test]
fn faults_and_kills_change_no_byte_and_leave_no_key() {
    let seen = Mutex::new(HashMap::new());
    let lab = Lab::with(move |request| {
        let body = String::from_utf8_lossy(&request.body).into_owned();
        let attempt = *seen.lock().unwrap().entry(body.clone()).and_modify(|count| *count += 1).or_insert(0);
        let draw = hash::draw(attempt, &[&body]);
        if draw % 10 < 3 { fault(draw / 10 % 11) } else { answer(request) }
    });
    let settings = ["writer", "judge"]
        .map(|name| format!("[models.'openai:{name}']\nkey_env = 'LAB_KEY'\ntimeout = 1\n"))
        .concat();
    lab.append(&settings);
    let command = |lab: &Lab| {
        let mut command = lab.sandbox.command("build p.toml -o out");
        command.env("LAB_KEY", KEY).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    };
    let mut logs = Vec::new();
    for _ in 0..3 {
        let (calls, mut child) = (lab.mock.calls(), command(&lab).spawn().unwrap());
        while lab.mock.calls() < calls + 20 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(2));
        }
        child.kill().unwrap();
        logs.push(child.wait_with_output().unwrap());
    }
    assert!(!lab.sandbox.path("out/lab/1.0.0-draft").exists());
    while !logs[logs.len() - 1].status.success() {
        assert!(logs.len() < 30, "{:?}", logs.last());
        logs.push(command(&lab).output().unwrap());
    }
    let calm = Lab::new();
    calm.append(&settings);
    assert!(command(&calm).output().unwrap().status.success());
    assert!(lab.sandbox.files("out/lab/1.0.0-draft") == calm.sandbox.files("out/lab/1.0.0-draft"));
    let written = lab
        .sandbox
        .files("")
        .into_iter()
        .map(|(_, bytes)| bytes)
        .chain(logs.into_iter().flat_map(|log| [log.stdout, log.stderr]));
    assert!(written.into_iter().all(|bytes| !String::from_utf8_lossy(&bytes).contains(KEY)));
}
