use crate::support::lab::Lab;

/// Expects the line of `new`, each of `words`, and that nothing was spent or written.
#[track_caller]
fn check(old: &str, new: &str, words: &[&str]) {
    let lab = Lab::new();
    lab.edit(old, new);
    let text = lab.sandbox.read("p.toml");
    let line = text[..text.find(new).unwrap() + new.len()].lines().count();
    lab.sandbox.run("build p.toml -o out").fails(2, words).fails(2, &[&format!("p.toml:{line}:")]);
    assert!(lab.mock.calls() == 0 && !lab.sandbox.path("out").exists());
}

#[test]
fn a_mistake_is_reported_with_its_line_before_any_work() {
    check("per_kind", "per_knid", &["unknown key `per_knid`", "did you mean `per_kind`"]);
    check("per_kind = 2", "per_kind = 2000", &["from 0 to 40"]);
    check("per_kind = 2", "per_kind = \"two\"", &["expected u32"]);
    check("per_kind = 2", "kinds = [\"lexicl\"]", &["did you mean `lexical`"]);
    check("per_kind = 2", "own = \"missing.csv\"", &["missing.csv"]);
    check("1.0.0-draft", "1.0", &["not a version"]);
    check("name = \"lab\"", "name = \"../lab\"", &["cannot name a release"]);
    check("openai:judge", "opneai:judge", &["did you mean `openai`"]);
    check("path = '", "path = '/nowhere", &["/nowhere"]);
    check("name = \"rlds\"", "name = \"rlds\"\ncamera = \"imgae\"", &["imgae", "`image`"]);
    check("self_test = 6", "rule = \"most\"", &["`majority`"]);
    check("audit_sample = 20", "[rebalance]\nmode = \"unifrom\"", &["did you mean `uniform`"]);
    check("audit_sample = 20", "[models.\"openai:jugde\"]", &["no stage uses", "did you mean `openai:judge`"]);
}

#[test]
fn a_generator_that_nothing_could_confirm_is_refused() {
    let lab = Lab::new();
    lab.edit(&format!("\"{}\", \"grammar\"", lab.mock.model("judge")), &format!("\"{}\"", lab.mock.model("writer")));
    lab.sandbox.run("build p.toml -o out").fails(2, &["could never accept", "add a validator"]);
}

#[test]
fn a_file_that_is_no_lock_is_not_replaced() {
    let lab = Lab::new();
    lab.sandbox.write("p.lock", "another tool's");
    lab.sandbox.run("build p.toml -o out").fails(2, &["p.lock", "not a lock"]);
    assert_eq!(lab.sandbox.read("p.lock"), "another tool's");
}

#[test]
fn a_pipeline_saved_on_windows_builds_the_same() {
    let lab = Lab::new();
    let digest = lab.build()["digest"].clone();
    lab.sandbox.write("p.toml", format!("\u{feff}{}", lab.sandbox.read("p.toml").replace('\n', "\r\n")));
    assert_eq!(lab.build()["digest"], digest);
}
