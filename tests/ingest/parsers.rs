//! The parsers that we wrote never panic. `fuzz/` runs the same ones for longer.

use proptest::prelude::*;
use rewardsmith_ingest::rlds::example::{Dtype, Example, Feature, Layout};
use rewardsmith_ingest::rlds::{record, schema};

use super::fixture;

fn first_record() -> Vec<u8> {
    let shard = fs_err::read(fixture("encodings/1.0.0/encodings-train.tfrecord-00000-of-00002")).unwrap();
    let body = record::body(shard.first_chunk().unwrap(), 0).unwrap();
    record::payload(&shard[body.start as usize..body.end as usize]).unwrap().to_vec()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_example_is_refused_or_read_within_its_size(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..40), width in 0u8..10) {
        let mut payload = first_record();
        edits.iter().for_each(|(at, byte)| *at.get_mut(&mut payload) = *byte);
        for (_, message) in Example::parse(&payload).iter().flat_map(Example::entries) {
            for dtype in [Dtype::Text, Dtype::Signed(width), Dtype::Float(width)] {
                let numbers = Feature::parse(message).and_then(|feature| feature.numbers(Layout { dtype, zlib: false }));
                prop_assert!(numbers.unwrap_or_default().len() <= message.len());
            }
        }
    }

    #[test]
    fn any_flipped_bit_fails_a_checksum(payload in prop::collection::vec(any::<u8>(), 0..200), at in any::<prop::sample::Index>(), bit in 0..8) {
        let mut body = [&payload[..], &record::masked_crc(&payload)].concat();
        prop_assert_eq!(record::payload(&body), Some(&payload[..]));
        *at.get_mut(&mut body) ^= 1u8 << bit;
        prop_assert_eq!(record::payload(&body), None);
    }
}

#[test]
fn older_forms_of_features_json_name_the_same_features() {
    use serde_json::json;
    let legacy = |class: &str, content| json!({"type": format!("tensorflow_datasets.core.features.x.{class}"), "content": content});
    let step =
        legacy("FeaturesDict", json!({"image": legacy("Image", json!({"shape": [8, null, 3], "dtype": "uint8"}))}));
    let old = legacy("FeaturesDict", json!({"steps": legacy("Dataset", json!({"feature": step, "length": null}))}));
    let image = json!({"image": {"shape": {"dimensions": ["8", "-1", "3"]}, "dtype": "uint8"}});
    let body =
        json!({"features": {"steps": {"sequence": {"feature": {"featuresDict": {"features": {"image": image}}}}}}});
    let current = schema::leaves(&json!({"featuresDict": body})).unwrap();
    let mut hybrid = legacy("FeaturesDict", body);
    hybrid["proto_cls"] = json!("tensorflow_datasets.FeaturesDict");
    assert!(current[0].is_camera() && [old, hybrid].iter().all(|form| schema::leaves(form).unwrap() == current));
}
