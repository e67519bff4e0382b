//! Real inference, on the smallest suitable models, and the demo.

use rewardsmith_release::{Release, Table};
use serde_json::Value;

use crate::support::{Sandbox, repository};

#[test]
fn embedded_models_write_and_judge_paraphrases() {
    let sandbox = Sandbox::new();
    sandbox.write("texts.txt", "put the red cup on the plate\n");
    let small = "local:HuggingFaceTB/SmolLM2-135M-Instruct";
    sandbox.json(&format!("paraphrase texts.txt -o out.jsonl --votes votes.jsonl --model {small} --per-kind 2"));
    let written: Vec<Value> = sandbox.rows("out.jsonl").into_iter().filter(|row| row["generator"] == small).collect();
    assert!(!written.is_empty() && written.iter().all(|row| row["text"].to_string().contains("red")), "{written:?}");
    assert!(
        sandbox
            .rows("votes.jsonl")
            .iter()
            .any(|vote| vote["validator"].to_string().contains("nli:") && vote["vote"] == "accept")
    );
}

#[test]
fn the_demo_regenerates_from_its_lock_and_fills_every_suite() {
    let sandbox = Sandbox::new();
    let mut command = sandbox
        .command(&format!("build {} -o out --locked --offline --json", repository("pipelines/demo.toml").display()));
    let built = crate::support::Run::of(command.env("HF_HOME", sandbox.path("no-models"))).ok().json();
    for suite in built["suites"].as_array().unwrap().iter().filter(|suite| suite["suite"] != "relabel") {
        assert!(suite["items"].as_u64() > Some(0), "{suite}");
    }
    let release = Release::open(&sandbox.path(built["release"].as_str().unwrap())).unwrap();
    assert!(release.rows::<Value>(Table::Expected, None).all(|row| row.unwrap()["label_origin"] != "human"));
}

#[test]
fn the_shipped_pipelines_lack_only_their_data() {
    let sandbox = Sandbox::new();
    for name in ["lab", "robormbench"] {
        let text = fs_err::read_to_string(repository(&format!("pipelines/{name}.toml"))).unwrap();
        let source = format!("path = '{}'", repository("data-manifests/sample/roboarena").display());
        let lines = text.lines().filter(|line| !line.starts_with("splits = ") && !line.starts_with("format = "));
        sandbox.write(
            "p.toml",
            lines.map(|line| if line.starts_with("path = ") { &source } else { line }).collect::<Vec<_>>().join("\n"),
        );
        assert_eq!(sandbox.json("plan p.toml")["stages"][0]["kept"], 20, "{name}");
    }
}
