//! TFDS's `features.json`.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(Ok(leaves)) = serde_json::from_slice(bytes).map(|root| rewardsmith_ingest::rlds::schema::leaves(&root)) {
        assert!(leaves.iter().any(|leaf| leaf.is_per_step()));
    }
});
