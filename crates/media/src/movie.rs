//! Stills joined into a video, for models that take one.

use bytes::Bytes;
use ffmpeg_next::format::{self, Pixel};
use ffmpeg_next::software::scaling;
use ffmpeg_next::{Dictionary, Packet, codec, encoder, frame};
use rewardsmith_core::{Error, Result};

use crate::{Rgb, rgb};

/// An MP4 file that shows each image for one second, the rate at which providers sample video. MPEG-4 is the one
/// fitting encoder that every build of FFmpeg has.
pub fn mp4(images: &[Bytes]) -> Result<Bytes> {
    let first = rgb(images.first().ok_or_else(|| Error::input("a video needs a frame"))?, None)?;
    let size = (first.width.next_multiple_of(2), first.height.next_multiple_of(2));
    let pictures = images.iter().map(|image| rgb(image, Some(size))).collect::<Result<Vec<_>>>()?;
    // The muxer seeks, so it needs a file.
    let file = tempfile::NamedTempFile::new()?;
    encode(&pictures, size, file.path()).map_err(|error| Error::failed(format!("cannot encode a video: {error}")))?;
    Ok(std::fs::read(file.path())?.into())
}

fn encode(pictures: &[Rgb], (width, height): (u32, u32), path: &std::path::Path) -> Result<(), ffmpeg_next::Error> {
    let codec = encoder::find(codec::Id::MPEG4).ok_or(ffmpeg_next::Error::EncoderNotFound)?;
    let mut encoder = codec::Context::new_with_codec(codec).encoder().video()?;
    encoder.set_width(width);
    encoder.set_height(height);
    encoder.set_format(Pixel::YUV420P);
    encoder.set_time_base((1, 1));
    let settings = [("qmin", "2"), ("qmax", "2"), ("g", "1"), ("threads", "1"), ("flags", "+bitexact+global_header")];
    let mut encoder = encoder.open_with(settings.into_iter().collect::<Dictionary>())?;
    let mut output = format::output_as(path, "mp4")?;
    output.add_stream(codec)?.set_parameters(&encoder);
    output.write_header_with([("fflags", "+bitexact")].into_iter().collect::<Dictionary>())?;
    let time_base = output.stream(0).ok_or(ffmpeg_next::Error::StreamNotFound)?.time_base();
    let flags = scaling::Flags::BILINEAR;
    let mut scaler = scaling::Context::get(Pixel::RGB24, width, height, Pixel::YUV420P, width, height, flags)?;
    for (second, picture) in (0..).zip(pictures) {
        let (mut yuv, mut packet) = (frame::Video::empty(), Packet::empty());
        scaler.run(&picture.frame(), &mut yuv)?;
        yuv.set_pts(Some(second));
        encoder.send_frame(&yuv)?;
        encoder.receive_packet(&mut packet)?;
        packet.set_duration(1);
        packet.rescale_ts((1, 1), time_base);
        packet.write_interleaved(&mut output)?;
    }
    output.write_trailer()
}
