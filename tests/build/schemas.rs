//! `schemas/` is generated from the Rust types. `make schemas` writes it again.

use rewardsmith_release::{Manifest, Table, lock};
use schemars::schema_for;

use crate::support::repository;

#[test]
fn the_schemas_are_those_of_the_types() {
    let others = [
        ("pipeline", schema_for!(rewardsmith_pipeline::Recipe)),
        ("manifest", schema_for!(Manifest)),
        ("lock", schema_for!(lock::Header)),
        ("scores", schema_for!(rewardsmith_core::scores::ScoreRow)),
    ];
    for (name, schema) in Table::ALL.map(|table| (table.name(), table.json_schema())).into_iter().chain(others) {
        let (path, text) =
            (repository(&format!("schemas/{name}.json")), serde_json::to_string_pretty(&schema).unwrap() + "\n");
        if std::env::var_os("WRITE_SCHEMAS").is_some() {
            rewardsmith_store::write(&path, &text).unwrap();
        }
        assert!(fs_err::read_to_string(&path).unwrap() == text, "{} has drifted: run `make schemas`", path.display());
    }
}
