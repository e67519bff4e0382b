//! What the linked FFmpeg can do.

use ffmpeg_next::codec::Id;
use ffmpeg_next::{decoder, encoder};

pub struct Codec {
    pub purpose: &'static str,
    /// FFmpeg's name for what does the job, if anything does.
    pub found: Option<String>,
    /// Common datasets or basic commands need it.
    pub essential: bool,
}

pub fn codecs() -> Vec<Codec> {
    crate::init();
    let wanted = [
        ("reading H.264", decoder::find(Id::H264), true),
        // The decoder that is called `av1` only drives hardware.
        ("reading AV1", decoder::find(Id::AV1).filter(|codec| codec.name() != "av1"), true),
        ("reading MPEG-4", decoder::find(Id::MPEG4), true),
        ("reading HEVC", decoder::find(Id::HEVC), false),
        ("reading VP9", decoder::find(Id::VP9), false),
        ("reading JPEG", decoder::find(Id::MJPEG), true),
        ("reading PNG", decoder::find(Id::PNG), true),
        ("writing JPEG", encoder::find(Id::MJPEG), true),
        ("writing MPEG-4", encoder::find(Id::MPEG4), false),
    ];
    wanted
        .map(|(purpose, codec, essential)| Codec {
            purpose,
            found: codec.map(|codec| codec.name().to_owned()),
            essential,
        })
        .into()
}
