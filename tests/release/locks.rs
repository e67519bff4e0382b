use crate::support::lab::Lab;
use crate::support::repository;

fn forget(lab: &Lab) {
    fs_err::remove_dir_all(lab.sandbox.path("cache")).unwrap();
}

#[test]
fn a_lock_regenerates_the_same_bytes_without_cache_or_model() {
    let lab = Lab::new();
    lab.build();
    forget(&lab);
    let calls = lab.mock.calls();
    lab.sandbox.run("build p.toml -o again --offline").fails(1, &["no recorded reply"]);
    lab.sandbox.run("build p.toml -o again --locked --offline --threads 3").ok();
    fs_err::remove_file(lab.sandbox.path("p.lock")).unwrap();
    lab.sandbox.run("build p.toml -o third --locked").fails(2, &["no lock"]);
    lab.sandbox.run("build p.toml -o third --locked --lock out/lab/1.0.0-draft").ok();
    assert!(
        lab.sandbox.files("out") == lab.sandbox.files("again")
            && lab.sandbox.files("out") == lab.sandbox.files("third")
    );
    assert_eq!(lab.mock.calls(), calls);
}

#[test]
fn drift_is_named() {
    let lab = Lab::new();
    lab.build();
    lab.edit("seed = 1", "seed = 2");
    lab.edit("openai:writer", "openai:author");
    lab.append(&Lab::source("roboarena"));
    let drifted = ["seed: 1 is now 2", "paraphrase.generators", "source.roboarena.fingerprint"];
    lab.sandbox.run("build p.toml -o again --locked").fails(1, &drifted);
}

#[test]
fn an_edited_reply_or_a_cut_lock_gives_no_release() {
    let lab = Lab::new();
    lab.build();
    let lock = lab.sandbox.read("p.lock");
    lab.sandbox.write("p.lock", lock.replace("scripted to accept", "edited"));
    lab.sandbox.run("build p.toml -o again --locked").fails(1, &["the rows differ"]);
    lab.sandbox.write("p.lock", lock.trim_end().rsplit_once('\n').unwrap().0);
    lab.sandbox.run("build p.toml -o again --locked").fails(2, &["p.lock:", "ends early"]);
    assert!(!lab.sandbox.path("again/lab/1.0.0-draft").exists());
}

#[test]
fn other_pixel_bytes_are_reported_as_such() {
    let lab = Lab::new();
    let digest = lab.build()["digest"].as_str().unwrap().to_owned();
    lab.sandbox
        .write("p.lock", lab.sandbox.read("p.lock").replace(&digest, "other").replace("libavcodec ", "libavcodec 1"));
    let notes = lab.sandbox.json("build p.toml -o again --locked")["notes"].to_string();
    assert!(notes.contains("the frames' bytes differ") && notes.contains("libavcodec 1"), "{notes}");
}

#[test]
fn the_next_version_inherits_the_replies_of_a_finished_one() {
    let lab = Lab::new();
    lab.edit("1.0.0-draft", "1.0.0");
    let digest = lab.build()["digest"].clone();
    forget(&lab);
    lab.edit("1.0.0", "1.0.1");
    assert_eq!(lab.sandbox.json("build p.toml -o elsewhere --offline")["digest"], digest);
}

/// This release was written by the first version. It must never be regenerated.
#[test]
fn a_release_of_format_1_still_opens() {
    let (lab, kept) = (Lab::new(), repository("tests/release/format-1"));
    let verified = lab.sandbox.json(&format!("verify {}", kept.display()));
    assert!(verified["rows"].as_object().unwrap().values().all(|rows| rows.as_u64() > Some(0)), "{verified}");
    let shown = lab.sandbox.json(&format!("show {} {}", kept.display(), first_wording(&kept)));
    assert!(!shown["exchanges"].as_array().unwrap().is_empty());
    lab.sandbox.run(&format!("score {} --model baseline:constant -o scores.parquet", kept.display())).ok();
}

fn first_wording(release: &std::path::Path) -> String {
    let release = rewardsmith_release::Release::open(release).unwrap();
    release
        .rows::<rewardsmith_core::rows::Instruction>(rewardsmith_release::Table::Instructions, None)
        .nth(1)
        .unwrap()
        .unwrap()
        .id
}
