use serde_json::{Value, json};

use super::assert_near;
use crate::support::{Sandbox, repository, shared};

fn sample() -> String {
    repository("data-manifests/sample/rlds").display().to_string()
}

#[test]
fn grasps_are_counted_only_with_a_gripper() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("assess {} -o all.jsonl", sample()));
    sandbox.json(&format!("assess {} -o arm.jsonl --joints 0-4 --gripper-key state[5]", sample()));
    for (all, arm) in sandbox.rows("all.jsonl").iter().zip(sandbox.rows("arm.jsonl")) {
        assert!(all["regrasps"].is_null() && arm["regrasps"].is_u64() && all["MP"].is_null());
        assert!(arm["path_length"].as_f64().unwrap() < all["path_length"].as_f64().unwrap());
    }
    sandbox.run(&format!("assess {} -o x.csv --joints 6", sample())).fails(2, &["6 joints", "counts from 0"]);
}

#[test]
fn too_few_grades_fit_nothing_and_saved_weights_are_checked() {
    let sandbox = Sandbox::new();
    let assess = |flags: &str| sandbox.run(&format!("assess {} -o out.jsonl {flags}", sample()));
    assess("").ok();
    let grades: String = sandbox.rows("out.jsonl").iter().map(|row| format!("{},5\n", row["case_id"])).collect();
    sandbox.write("grades.csv", format!("case_id,grade\n{grades}"));
    assess("--ratings grades.csv --fit w.json").fails(2, &["only 12 rollouts", "at least 20"]);

    let mut weights = json!({"format": 1, "indicators": ["path_length"], "ranges": [[0, 100]], "weights": [1],
        "collision_penalty": 1, "failure_penalty": 2, "offset": 1, "slope": 9, "graded": 50, "seed": 0});
    sandbox.write("w.json", weights.to_string());
    assess("--weights w.json").ok();
    for row in sandbox.rows("out.jsonl") {
        let score =
            (1.0 - row["path_length"].as_f64().unwrap() / 100.0) / if row["success"] == true { 1.0 } else { 2.0 };
        assert_near(&row["quality"], 1.0 + 9.0 * score, 1e-9);
    }
    weights["format"] = json!(2);
    sandbox.write("w.json", weights.to_string());
    assess("--weights w.json").fails(2, &["w.json", "format 2", "upgrade"]);
}

#[test]
fn weights_fitted_to_real_joints_are_seeded_and_reusable() {
    let Some(bridge) = shared("data/rlds-bridge") else { return };
    let sandbox = Sandbox::new();
    let assess = |flags: &str| sandbox.json(&format!("assess {} --split train {flags}", bridge.display()));
    assess("-o plain.jsonl");
    let mut rows = sandbox.rows("plain.jsonl");
    rows.sort_by(|a, b| b["jerk"].as_f64().unwrap().total_cmp(&a["jerk"].as_f64().unwrap()));
    let grades = rows.iter().enumerate().map(|(rank, row)| format!("{},{}\n", row["case_id"], 1.0 + rank as f64 / 3.0));
    sandbox.write("grades.csv", format!("case_id,grade\n{}", grades.collect::<String>()));
    let fit = &assess("-o fitted.jsonl --ratings grades.csv --fit w.json")["fit"];
    assert!(fit["cross_validated_srcc"].as_f64().unwrap() > 0.9, "{fit}");
    assess("-o again.jsonl --ratings grades.csv --fit again.json --threads 1");
    assert_eq!(sandbox.read("w.json"), sandbox.read("again.json"));
    assess("-o reused.jsonl --weights w.json");
    let quality = |table: &str| sandbox.rows(table).iter().map(|row| row["quality"].clone()).collect::<Vec<Value>>();
    assert_eq!(quality("reused.jsonl"), quality("fitted.jsonl"));
}

#[test]
fn real_lerobot_joints_match_numpy_in_both_layouts() {
    for layout in ["data/lerobot-v21-cr5", "data/lerobot-v30-cr5"] {
        let Some(dataset) = shared(layout) else { return };
        let sandbox = Sandbox::new();
        sandbox.json(&format!("assess {} -o out.jsonl", dataset.display()));
        let row = &sandbox.rows("out.jsonl")[1];
        let expected = [
            ("U_v", 6.26697382e-04),
            ("U_a", 4.60230658e-05),
            ("mu_v", 7.35556035e-03),
            ("jerk", 1.49155293e-03),
            ("path_length", 6.25419042e+00),
            ("duration", 2.15000000e+01),
        ];
        expected.into_iter().for_each(|(name, value)| assert_near(&row[name], value, 1e-7 * value));
    }
}
