use bytes::Bytes;
use rewardsmith_audit::Sampler;
use rewardsmith_core::rows::{EpisodeRow, Instruction, Verdict, Vote};
use rewardsmith_core::rule::Decision;
use rewardsmith_core::sampled::Sampled;
use rewardsmith_release::{About, Destination, Table, Writer};
use serde_json::Value;

use super::{counts, near};
use crate::support::Sandbox;

/// Writes `r/<version>`, with episodes `e0` to `e3` and candidates `a0` to `a199` (accepted), `r0` to `r39` (rejected)
/// and `n0` to `n19` (negatives). It carries a sample of 40, and holds the accepted that are not `overruled`.
pub fn write(sandbox: &Sandbox, version: &str, overruled: &[String]) {
    let groups = [
        ("a", 200, "lexical", Decision::Accepted),
        ("r", 40, "lexical", Decision::Rejected),
        ("n", 20, "negative_object", Decision::Accepted),
    ];
    let candidates = groups.into_iter().flat_map(|(prefix, count, kind, decision)| {
        (0..count).map(move |number| Sampled {
            candidate_id: format!("{prefix}{number}"),
            original: "lift the cup".into(),
            candidate: format!("raise cup {number}"),
            kind: kind.into(),
            generator: "g".into(),
            decision,
            weight: 1.0,
        })
    });
    let mut sampler = Sampler::new(40, 7);
    candidates.clone().for_each(|row| sampler.offer(row));
    let sample = sampler.finish();
    let (mut votes, mut wordings) = (Vec::new(), Vec::new());
    for Sampled { candidate_id, original, candidate, kind, generator, .. } in candidates {
        let cast = match (candidate_id.starts_with('a'), sample.iter().any(|row| row.candidate_id == candidate_id)) {
            (true, _) => [Verdict::Accept; 2],
            (false, true) => [Verdict::Reject; 2],
            (false, false) => [Verdict::Reject, Verdict::NotRun],
        };
        let (validator, reason) = ("x".to_owned(), "a secret reason".to_owned());
        let first =
            Vote { candidate_id, original, candidate, kind, generator, validator, vote: cast[0], reason, reply: None };
        votes.extend([first.clone(), Vote { validator: "y".into(), vote: cast[1], ..first.clone() }]);
        let Vote { candidate_id: id, original, candidate: text, kind, generator, .. } = first;
        if id.starts_with('a') && !overruled.contains(&id) {
            wordings.push(Instruction { id, original, text, kind, generator, distance: 0.5, reply: None });
        }
    }
    let episodes = [0, 1, 2, 3].map(|number| EpisodeRow {
        id: format!("e{number}"),
        instruction: "lift the cup".into(),
        policy: Some("a secret policy".into()),
        num_frames: 20,
        frame_indices: vec![0, 19],
        frames: vec![Bytes::from(format!("frame of e{number}")).into(); 2],
        ..EpisodeRow::default()
    });
    let mut writer = Writer::create(&Destination::new(&sandbox.path(""), "r", version).unwrap()).unwrap();
    writer.write(Table::Episodes, "test", &episodes).unwrap();
    writer.write(Table::Votes, "test", &votes).unwrap();
    writer.write(Table::Instructions, "test", &wordings).unwrap();
    writer.write(Table::Audit, "test", &sample).unwrap();
    writer.finish(About::default(), &[], None, |_| Ok(())).unwrap();
}

fn ids(rows: &[Value]) -> Vec<String> {
    rows.iter().map(|row| row["candidate_id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn samples_keep_to_the_candidates_that_have_every_vote() {
    let sandbox = Sandbox::new();
    write(&sandbox, "1.0.0", &[]);
    let draw = |flags: &str| {
        let drawn = sandbox.json(&format!("audit sample r/1.0.0 -o sheet.jsonl {flags}"));
        (ids(&sandbox.rows("sheet.jsonl")), drawn["without_every_vote"].as_u64().unwrap())
    };
    let (carried, smaller, larger, fresh) = (draw(""), draw("-n 20"), draw("-n 100"), draw("--seed 1"));
    assert_eq!([carried.0.len(), smaller.0.len(), larger.0.len(), fresh.0.len()], [40, 20, 100, 40]);
    assert!(smaller.0.iter().all(|id| carried.0.contains(id)) && carried.0.iter().all(|id| larger.0.contains(id)));
    assert!(carried.1 == 0 && smaller.1 == 0 && larger.1 > 0 && fresh.1 > 0);
}

#[test]
fn overruling_the_flagged_does_not_make_the_rest_look_clean() {
    let sandbox = Sandbox::new();
    write(&sandbox, "1.0.0", &[]);
    sandbox.json("audit sample r/1.0.0 -o sheet.jsonl");
    let mut sampled = ids(&sandbox.rows("sheet.jsonl"));
    sampled.sort();
    // Of 24 accepted, 4 negatives and 12 rejected: six bad ones got through, and one negative is none.
    let flagged = |at: usize| !(6..=24).contains(&at);
    let flags: String = sampled.iter().enumerate().map(|(at, id)| format!("{id},{}\n", flagged(at))).collect();
    sandbox.write("flags.csv", format!("candidate_id,flagged\n{flags}"));
    let report = sandbox.json("audit agreement r/1.0.0 flags.csv");
    assert_eq!((counts(&report["ensemble"]), report["negatives"]["bad"].as_u64()), ([12, 6, 0, 18], Some(1)));
    near(&report["ensemble"]["recall"], 40.0 / 90.0, 1e-12);
    near(&report["bad_in_release"]["rate"], 0.25, 1e-12);

    write(&sandbox, "2.0.0", &sampled[..6]);
    near(&sandbox.json("audit agreement r/2.0.0 flags.csv")["bad_in_release"]["rate"], 44.0 / 194.0, 1e-12);
}

#[test]
fn a_changed_guide_needs_a_new_version_and_a_word_on_pooling() {
    let sandbox = Sandbox::new();
    write(&sandbox, "1.0.0", &[]);
    sandbox.json("audit rule r/1.0.0 e0 2 --reason dropped");
    let guide = sandbox.run("audit guide").ok().stdout.replace("scale = \"1-5\"", "scale = \"pass-partial-fail\"");
    sandbox.write("guide.toml", &guide);
    let ruling = "audit rule r/1.0.0 e1 partial --reason close --guide guide.toml";
    sandbox.run(ruling).fails(2, &["another text of guide `default-1`"]);
    sandbox.write("guide.toml", guide.replace("default-1", "lab-2"));
    sandbox.json(ruling);
    assert_eq!(sandbox.rows("decisions.jsonl")[1]["rollout"]["score"], 3);

    let rated = || {
        let log = rewardsmith_audit::Log::read_or_empty(&sandbox.path("decisions.jsonl")).unwrap();
        log.cases(rewardsmith_audit::log::Subject::Rollouts).map(|cases| cases.len())
    };
    assert!(rated().unwrap_err().hint.unwrap().contains("audit pool"));
    sandbox.run("audit pool decisions.jsonl lab2 --reason typo").fails(2, &["did you mean `lab-2`"]);
    sandbox.json("audit pool decisions.jsonl lab-2 --reason coarser");
    assert_eq!(rated().unwrap(), 1);
}
