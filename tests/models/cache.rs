use super::dialects::Dialect::OpenAi;
use super::{asking, with_prompts};

#[test]
fn pruning_deletes_only_what_is_named() {
    let (mock, first) =
        OpenAi.serve(|_, before| if before == 0 { OpenAi.non_answer("refused") } else { OpenAi.says("ok") });
    let sandbox = with_prompts(3);
    sandbox.json(&asking(&first, ""));
    sandbox.json(&asking(&mock.model("other"), ""));
    let shown = sandbox.run("cache show --non-answers").ok().stdout;
    assert!(
        shown.contains("openai:m: 3 replies, 3 non-answers") && shown.contains("refused from openai:m: No."),
        "{shown}"
    );
    sandbox.run("cache prune").fails(2, &["--all"]);
    sandbox.run("cache prune --model openai:othr").fails(2, &["did you mean `openai:other`"]);
    let deleted = |flags: &str| sandbox.json(&format!("cache prune {flags}"))["deleted"].clone();
    assert_eq!([deleted("--older-than 30d"), deleted("--downloads"), deleted("--non-answers")], [0, 0, 3]);
    assert_eq!(deleted(&format!("--model {first}")), 3);
    sandbox.json(&asking(&mock.model("other"), "--offline"));
    assert_eq!(deleted("--all"), 3);
}

#[test]
fn a_store_that_cannot_be_read_is_refused_and_left_alone() {
    let sandbox = with_prompts(1);
    sandbox.json("cache");
    let mut bytes = fs_err::read(sandbox.path("cache/replies.sqlite")).unwrap();
    // SQLite keeps `user_version` here.
    bytes[63] = 2;
    sandbox.write("cache/replies.sqlite", &bytes);
    sandbox.run("cache").fails(2, &["format 2", "upgrade"]);
    let text = "not a database ".repeat(100);
    sandbox.write("cache/replies.sqlite", &text);
    sandbox.run("cache prune --all").fails(1, &["replies.sqlite", "REWARDSMITH_CACHE"]);
    assert_eq!(sandbox.read("cache/replies.sqlite"), text);
}
