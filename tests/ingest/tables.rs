//! A lab's own tables.

use super::conformance::place;
use super::{assert_shows, fixture, ingest};
use crate::support::Sandbox;

#[test]
fn a_spreadsheet_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    sandbox.copy(&fixture("videos"), "v");
    let read = |text: &str, flags| {
        sandbox.write("t.csv", text);
        ingest(&sandbox, "t.csv", flags)
    };
    let clean = read(
        "video,instruction,label,success,tags\nv/h264.mp4,open it,5,true,\"dim, cluttered\"\nv/av1.mp4,shut it,,false,\n",
        "",
    );
    assert_eq!(
        (clean[1].label, &clean[1].tags, clean[0].label, clean[0].success),
        (Some(5), &vec!["cluttered".to_owned(), "dim".to_owned()], None, Some(false))
    );
    let saved = "\u{feff}Rollouts, May;;;;\r\n\r\nVideo;Instruction ;LABEL;Success;Tags\r\nv\\h264.mp4;open it;5,0;Yes;dim, cluttered\r\n;;;;\r\nv/av1.mp4;shut it;;NO;\r\n";
    assert!(read(saved, "") == clean);
    let renamed = "Clip,What,label,success,tags\nv/h264.mp4,open it,5,1,cluttered;dim\nv/av1.mp4,shut it,,0,\n";
    assert!(read(renamed, "--column video=Clip --column instruction=What") == clean);
    sandbox.write("t.csv", "video,instruction,label\nv/h264.mp4,open it,0\n");
    sandbox.run("ingest t.csv -o e.parquet").fails(2, &["t.csv:2", "1 to 5"]);
}

#[test]
fn a_folder_of_images_is_played_in_the_order_of_its_numbers() {
    let sandbox = Sandbox::new();
    let frames = ingest(&sandbox, fixture("lerobot"), "--frames 17").remove(0).frames;
    (0..)
        .zip(frames)
        .for_each(|(number, image)| sandbox.write(&format!("run/frame{number}.jpg"), image.bytes.unwrap()));
    sandbox.write("t.tsv", "video\tinstruction\nrun\topen it\n");
    assert_shows(&ingest(&sandbox, "t.tsv", "")[0], 0, 17);
}

#[test]
fn a_table_attaches_labels_to_another_source() {
    let sandbox = Sandbox::new();
    place(&sandbox, "lerobot", "data");
    sandbox.write("labels.csv", "episode,label,failure_onset\n1,2,9\n");
    let episodes = ingest(&sandbox, "data", "--labels labels.csv");
    assert_eq!((episodes[0].label, episodes[1].label, episodes[1].annotations.failure_onset), (None, Some(2), Some(9)));
    sandbox.write("labels.csv", "episode,label\n7,2\n");
    sandbox.run("ingest data -o e.parquet --labels labels.csv").fails(2, &["labels.csv:2", "no episode `7`"]);
}
