//! Stills joined into a video, for models that take one and for exports.

use bytes::Bytes;
use ffmpeg_next::format::{self, Pixel};
use ffmpeg_next::software::scaling;
use ffmpeg_next::{Dictionary, Packet, Rational, codec, encoder, frame};
use rewardsmith_core::{Error, Result};

use crate::rgb;

/// An MP4 file of `images`. MPEG-4 is the one fitting encoder that every build of FFmpeg has.
pub fn mp4(images: &[Bytes], fps: f64) -> Result<Bytes> {
    let first = rgb(images.first().ok_or_else(|| Error::input("a video needs a frame"))?, None)?;
    let (width, height) = (first.width.next_multiple_of(2), first.height.next_multiple_of(2));
    // MPEG-4 counts time in at most 65,535 parts of a second.
    let scale = if fps < 60.0 { 1000 } else { 1 };
    let tick = Rational::new(scale, (fps * f64::from(scale)).round() as i32).reduce();
    // The muxer seeks, so it needs a file.
    let file = tempfile::NamedTempFile::new()?;
    let mut movie = Movie::create(file.path(), width, height, tick).map_err(failure)?;
    for same in images.chunk_by(|a, b| a == b) {
        movie.show(&rgb(&same[0], Some((width, height)))?.frame(), same.len()).map_err(failure)?;
    }
    movie.output.write_trailer().map_err(failure)?;
    drop(movie);
    Ok(std::fs::read(file.path())?.into())
}

fn failure(error: ffmpeg_next::Error) -> Error {
    Error::failed(format!("cannot encode a video: {error}"))
}

struct Movie {
    encoder: encoder::Video,
    scaler: scaling::Context,
    output: format::context::Output,
    /// How long a frame lasts.
    tick: Rational,
    frames: i64,
}

impl Movie {
    fn create(path: &std::path::Path, width: u32, height: u32, tick: Rational) -> Result<Self, ffmpeg_next::Error> {
        let codec = encoder::find(codec::Id::MPEG4).ok_or(ffmpeg_next::Error::EncoderNotFound)?;
        let mut encoder = codec::Context::new_with_codec(codec).encoder().video()?;
        encoder.set_width(width);
        encoder.set_height(height);
        encoder.set_format(Pixel::YUV420P);
        encoder.set_time_base(tick);
        let settings =
            [("qmin", "2"), ("qmax", "2"), ("g", "30"), ("threads", "1"), ("flags", "+bitexact+global_header")];
        let encoder = encoder.open_with(settings.into_iter().collect::<Dictionary>())?;
        let mut output = format::output_as(path, "mp4")?;
        let mut stream = output.add_stream(codec)?;
        stream.set_parameters(&encoder);
        stream.set_time_base(tick);
        output.write_header_with([("fflags", "+bitexact")].into_iter().collect::<Dictionary>())?;
        let flags = scaling::Flags::BILINEAR;
        let scaler = scaling::Context::get(Pixel::RGB24, width, height, Pixel::YUV420P, width, height, flags)?;
        Ok(Self { encoder, scaler, output, tick, frames: 0 })
    }

    fn show(&mut self, picture: &frame::Video, times: usize) -> Result<(), ffmpeg_next::Error> {
        let time_base = self.output.stream(0).ok_or(ffmpeg_next::Error::StreamNotFound)?.time_base();
        let mut yuv = frame::Video::empty();
        self.scaler.run(picture, &mut yuv)?;
        for _ in 0..times {
            let mut packet = Packet::empty();
            yuv.set_pts(Some(self.frames));
            self.frames += 1;
            self.encoder.send_frame(&yuv)?;
            self.encoder.receive_packet(&mut packet)?;
            packet.set_duration(1);
            packet.rescale_ts(self.tick, time_base);
            packet.write_interleaved(&mut self.output)?;
        }
        Ok(())
    }
}
