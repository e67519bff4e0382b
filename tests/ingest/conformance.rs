//! What holds for every format.

use rewardsmith_core::evenly_spaced;
use rewardsmith_core::rows::EpisodeRow;

use super::{fixture, ingest};
use crate::support::{Sandbox, repository};

/// Puts a source of `format` at `folder`, and returns the path to name.
pub fn place(sandbox: &Sandbox, format: &str, folder: &str) -> String {
    let listed = |name: &str, text: &str| {
        sandbox.copy(&fixture("videos/h264.mp4"), &format!("{folder}/test/lab/a.mp4"));
        sandbox.copy(&fixture("videos/av1.mp4"), &format!("{folder}/test/lab/b.mp4"));
        sandbox.write(&format!("{folder}/test/{name}"), text.replace('\'', "\""));
        format!("{folder}/test/{name}")
    };
    match format {
        "rlds" => sandbox.copy(&fixture("encodings/1.0.0"), folder),
        "lerobot" => sandbox.copy(&fixture("lerobot"), folder),
        "roboarena" | "robovalue" => sandbox.copy(&repository("data-manifests/sample").join(format), folder),
        "roboreward" => {
            _ = listed(
                "metadata.jsonl",
                "{'file_name':'lab/a.mp4','task':'open it','reward':5}\n{'file_name':'lab/b.mp4','task':'shut it','reward':2}\n",
            )
        }
        "prm" => {
            return listed(
                "cases.jsonl",
                "{'case_id':'a','task':'open it','video':'lab/a.mp4'}\n{'case_id':'b','task':'shut it','video':'lab/b.mp4'}\n",
            );
        }
        _ => return listed("t.csv", "video,instruction\nlab/a.mp4,open it\nlab/b.mp4,shut it\n"),
    }
    folder.to_owned()
}

pub const FORMATS: [&str; 7] = ["rlds", "lerobot", "roboarena", "robovalue", "roboreward", "prm", "table"];

#[test]
fn every_format_is_detected_and_reads_the_same_wherever_it_lies() {
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let (here, there) = (place(&sandbox, format, "data"), place(&sandbox, format, "moved/far/data"));
        let about = sandbox.json(&format!("inspect {here}"));
        let episodes = ingest(&sandbox, &here, "");
        let instructions: u64 =
            about["instructions"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum();
        assert_eq!((about["format"].as_str(), instructions), (Some(format), episodes.len() as u64));
        for episode in &episodes {
            assert_eq!((&episode.frame_indices, episode.frames.len()), (&evenly_spaced(episode.num_frames, 8), 8));
            assert_eq!(episode.label.is_some(), episode.label_origin.is_some());
            assert!(!episode.group.is_empty() && !episode.source_ref.starts_with('/'));
        }
        assert!(ingest(&sandbox, sandbox.path(&there), "--threads 1") == episodes, "{format}");
        let sample: Vec<EpisodeRow> = ingest(&sandbox, &here, "--sample 2 --seed 1");
        assert!(
            sample.len() <= 2 && sample.iter().all(|one| episodes.iter().any(|other| other.id == one.id)),
            "{format}"
        );
        sandbox.run(&format!("ingest {here} -o e.parquet --camera ceiling")).fails(2, &["no camera `ceiling`"]);
    }
}

#[test]
fn in_every_format_a_cut_file_fails_by_name_unless_bad_episodes_are_allowed() {
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let source = place(&sandbox, format, "data");
        let whole = ingest(&sandbox, &source, "").len();
        let holds_frames = |name: &str| {
            name.contains("tfrecord") || (name.ends_with(".mp4") && !name.contains("wrist") && !name.contains("right"))
        };
        let (name, bytes) =
            sandbox.files("data").into_iter().find(|(name, _)| holds_frames(name.to_str().unwrap())).unwrap();
        sandbox.write(&format!("data/{}", name.display()), &bytes[..bytes.len() * 2 / 3]);
        let file = name.file_name().unwrap().to_str().unwrap();
        sandbox.run(&format!("ingest {source} -o cut.parquet")).fails(2, &[file, "episode", "hint"]);
        assert!(!sandbox.path("cut.parquet").exists());
        assert!(
            sandbox.run(&format!("inspect {source} --json")).fails(1, &[]).json()["problems"]
                .to_string()
                .contains(file),
            "{format}"
        );
        // Both of LeRobot's episodes are in that file.
        if format != "lerobot" {
            assert_eq!(ingest(&sandbox, &source, "--max-bad 0.5").len(), whole - 1, "{format}");
        }
    }
}
