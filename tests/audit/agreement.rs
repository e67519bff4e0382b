use serde_json::json;

use super::{audit, counts, near};
use crate::support::Sandbox;

const AGREEMENT: &str = "audit agreement votes.csv flags.csv";

/// 210 candidates, 25 flagged by either of two people, 24 of them caught, and 17 more rejected.
fn published_audit() -> Sandbox {
    audit(&[
        (14, "rrr", "yes", "yes"),
        (6, "raa", "yes", "no"),
        (4, "aar", "no", "yes"),
        (1, "aaa", "no", "yes"),
        (17, "ara", "no", "no"),
        (168, "aaa", "no", "no"),
    ])
}

#[test]
fn the_published_audit_is_reproduced() {
    let report = published_audit().json(AGREEMENT);
    let ensemble = &report["ensemble"];
    assert_eq!((counts(ensemble), &report["weighted"]), ([24, 1, 17, 168], &json!(false)));
    for (rate, expected) in [("recall", 0.960), ("precision", 0.585), ("kappa", 0.680), ("false_reject_rate", 0.092)] {
        near(&ensemble[rate], expected, 5e-4);
    }
    near(&report["bad_in_release"]["rate"], 1.0 / 169.0, 1e-12);
    assert_eq!(report["disagreements"][0]["candidate_id"], "c24");
    assert_eq!(report["disagreements"].as_array().unwrap().len(), 28);
}

#[test]
fn each_validator_and_each_other_rule_is_measured() {
    let report = published_audit().json(AGREEMENT);
    let validators = report["validators"].as_array().unwrap();
    let alone =
        validators.iter().map(|v| (v["caught_alone"].as_array().unwrap().len(), v["false_rejects_alone"].clone()));
    assert_eq!(Vec::from_iter(alone), [(6, json!(0)), (0, json!(17)), (4, json!(0))]);
    assert_eq!(counts(&validators[1]), [14, 11, 17, 168]);
    let other = |rule: &str, validators| {
        let all = report["alternatives"].as_array().unwrap();
        all.iter().find(|other| other["rule"] == rule && other["validators"] == validators).unwrap().clone()
    };
    assert_eq!(counts(&other("majority", json!(["x", "y", "z"]))), [14, 11, 0, 185]);
    assert_eq!(counts(&other("veto", json!(["x", "z"]))), [24, 1, 0, 185]);
    near(&other("veto", json!(["x", "y", "z"]))["calls"], (20.0 + 2.0 * 17.0 + 3.0 * 173.0) / 210.0, 1e-12);
}

#[test]
fn majority_and_rulings_are_other_truths() {
    let sandbox = audit(&[(2, "rnn", "yes", "no"), (1, "rnn", "yes", "yes"), (3, "aaa", "no", "no")]);
    assert_eq!(counts(&sandbox.json(&format!("{AGREEMENT} --truth majority"))["ensemble"]), [1, 0, 2, 3]);
    let open = sandbox.run(&format!("{AGREEMENT} --truth adjudicated --disputes open.csv --json"));
    assert_eq!(open.fails(1, &["without a ruling"]).json()["unsettled"], 2);

    let sheet = sandbox.read("open.csv");
    sandbox.write(
        "open.csv",
        sheet.replacen(",,\n", ",different,the cup changed\n", 1).replacen(",,\n", ",Same,it did not\n", 1),
    );
    sandbox.run(&format!("{AGREEMENT} --disputes open.csv")).fails(2, &["not a blank sheet"]);
    assert_eq!(sandbox.json("audit rule votes.csv --sheet open.csv")["added"], 2);
    assert_eq!(sandbox.json("audit rule votes.csv --sheet open.csv")["added"], 0);
    for rulings in ["open.csv", "decisions.jsonl"] {
        assert_eq!(
            counts(&sandbox.json(&format!("{AGREEMENT} {rulings} --truth adjudicated"))["ensemble"]),
            [2, 0, 1, 3]
        );
    }
    sandbox.run("audit rule votes.csv c99 same --reason typo").fails(2, &["no candidate or episode `c99`"]);
    sandbox.run("audit rule votes.csv c1 4 --reason score").fails(2, &["`same` or `different`"]);
    assert_eq!(sandbox.rows("decisions.jsonl").len(), 2);
}

#[test]
fn a_failed_vote_and_a_blank_flag_are_no_answers() {
    let sandbox = audit(&[(1, "aea", "yes", ""), (2, "rnn", "yes", ""), (1, "aaa", "", ""), (3, "a-a", "", "no")]);
    let report = sandbox.json(AGREEMENT);
    assert_eq!((counts(&report["ensemble"]), &report["ensemble"]["undecided"]), ([2, 0, 0, 3], &json!(1)));
    let second = &report["validators"][1];
    assert_eq!([&second["undecided"], &second["abstained"], &second["recall"]], [&json!(3), &json!(3), &json!(null)]);
}

#[test]
fn a_half_rejected_sample_is_weighted_even_without_a_record() {
    let sandbox = audit(&[
        (25, "rrr", "yes", ""),
        (25, "raa", "no", ""),
        (50, "rrr", "", ""),
        (50, "aaa", "no", ""),
        (850, "aaa", "", ""),
    ]);
    near(&sandbox.json(AGREEMENT)["ensemble"]["false_reject_rate"], 50.0 / 950.0, 1e-12);
    near(&sandbox.json(&format!("{AGREEMENT} --unweighted"))["ensemble"]["false_reject_rate"], 1.0 / 3.0, 1e-12);
}

#[test]
fn rating_only_the_accepted_gives_no_recall() {
    let sandbox = audit(&[(50, "rrr", "", ""), (1, "aaa", "yes", ""), (49, "aaa", "no", "")]);
    let report = sandbox.run(&format!("{AGREEMENT} --json")).fails(1, &["nobody rated", "rejected"]).json();
    assert!(report["ensemble"]["recall"].is_null());
    near(&report["bad_in_release"]["rate"], 0.02, 1e-12);
}

#[test]
fn the_page_shows_markup_as_text() {
    let sandbox = audit(&[(1, "aaa", "yes", "no"), (1, "rrr", "yes", "yes")]);
    sandbox.write("votes.csv", sandbox.read("votes.csv").replace("raise", "<img src=x>"));
    sandbox.run(&format!("{AGREEMENT} -o page.html")).ok();
    let page = sandbox.read("page.html");
    assert!(page.contains("&lt;img src=x&gt; cup c0") && !page.contains("<img"));
}
