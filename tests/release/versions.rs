use std::collections::BTreeSet;

use rewardsmith_release::Table;

use crate::support::Run;
use crate::support::lab::Lab;

fn released() -> Lab {
    let lab = Lab::new();
    lab.edit("1.0.0-draft", "1.0.0");
    lab.build();
    lab
}

#[test]
fn a_draft_is_replaced_and_a_version_never_is() {
    let lab = Lab::new();
    lab.build();
    lab.edit("seed = 1", "seed = 2");
    assert_eq!(lab.build()["outcome"], "replaced");
    lab.sandbox.write("out/lab/1.0.0-draft/scores.csv", "mine");
    lab.edit("seed = 2", "seed = 3");
    lab.sandbox.run("build p.toml -o out").fails(1, &["scores.csv", "move it"]);

    let lab = released();
    let (before, calls) = (lab.sandbox.files("out"), lab.mock.calls());
    lab.edit("per_kind = 2", "per_kind = 3");
    lab.sandbox.run("build p.toml -o out").fails(1, &["per_kind: 2 is now 3", "never overwritten"]);
    assert!(lab.sandbox.files("out") == before && lab.mock.calls() == calls);
}

#[test]
fn added_episodes_keep_old_rows_and_need_a_minor_step() {
    let lab = released();
    lab.append(&Lab::source("roboarena"));
    lab.edit("1.0.0", "1.0.1");
    lab.sandbox.run("build p.toml -o out").fails(1, &["too small a step", "1.1.0"]);
    lab.edit("1.0.1", "1.1.0");
    lab.build();
    let diff = lab.sandbox.json("diff out/lab/1.0.0 out/lab/1.1.0");
    assert_eq!(diff["step"], "minor");
    assert_eq!(diff["tables"]["episodes"]["causes"]["added: source `roboarena`"]["rows"], 20);
    assert_eq!(lab.sandbox.json("diff out/lab/1.1.0 out/lab/1.0.0")["step"], "major");
    assert_eq!(lab.sandbox.json("diff out/lab/1.0.0 out/lab/1.0.0")["step"], "none");
}

#[test]
fn moved_or_resized_rows_need_a_major_step() {
    let lab = released();
    lab.append("[splits]\nshares = { train = 1, test = 1 }\n[frames]\nmax_side = 32");
    lab.edit("1.0.0", "1.1.0");
    lab.sandbox.run("build p.toml -o out").fails(1, &["changed: split, frames", "changed: image", "2.0.0"]);
}

#[test]
fn builds_that_race_or_are_killed_leave_whole_releases() {
    let lab = released();
    let finished = lab.sandbox.files("out/lab/1.0.0");
    lab.edit("1.0.0", "2.0.0-draft");
    for (round, delay) in (0..400).step_by(50).enumerate() {
        lab.edit(&format!("seed = {}", round + 1), &format!("seed = {}", round + 2));
        let mut build =
            lab.sandbox.command("build p.toml -o out -q").stdout(std::process::Stdio::null()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(delay));
        build.kill().and_then(|()| build.wait()).unwrap();
        if lab.sandbox.path("out/lab/2.0.0-draft").exists() {
            lab.sandbox.run("verify out/lab/2.0.0-draft").ok();
        }
    }
    lab.edit("per_kind = 2", "per_kind = 1");
    let racers: Vec<_> = (0..3).map(|_| lab.sandbox.command("build p.toml -o out --json")).collect();
    let racers: Vec<_> =
        racers.into_iter().map(|mut command| std::thread::spawn(move || Run::of(&mut command))).collect();
    let digests: BTreeSet<String> =
        racers.into_iter().map(|racer| racer.join().unwrap().ok().json()["digest"].to_string()).collect();
    assert_eq!(digests.len(), 1);
    lab.sandbox.run("verify out/lab/2.0.0-draft").ok();
    assert!(lab.sandbox.files("out/lab/1.0.0") == finished && !lab.sandbox.path("out/lab/.partial").exists());
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_earlier_draft() {
    let lab = Lab::new();
    let episodes = lab.table(&lab.build(), Table::Episodes);
    let before = lab.sandbox.files("out");
    lab.append("[frames]\ncount = 64");
    // A limit on the size of files fails writes as a full disk does.
    let build = lab.sandbox.command("");
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 1000; exec \"$0\" build p.toml -o out"]).arg(build.get_program());
    Run::of(limited.current_dir(lab.sandbox.path("")).env("REWARDSMITH_CACHE", lab.sandbox.path("cache")))
        .fails(1, &[".parquet"]);
    assert!(lab.sandbox.files("out") == before && episodes.len() == 12);
}
