//! A video file's one video stream, packet by packet.

use std::io::{self, Read, Seek, SeekFrom};
use std::ptr;
use std::sync::{Arc, OnceLock};

use ffmpeg_next::codec::{self, decoder, packet::side_data};
use ffmpeg_next::format::context::{Input, StreamIo};
use ffmpeg_next::format::stream::{Disposition, Stream};
use ffmpeg_next::{Dictionary, Packet, ffi, frame, media};
use rewardsmith_core::{Error, Result};

use crate::picture::Orientation;
use crate::{MAX_PIXELS, undecodable};

/// Playlists and concatenation scripts are left out: they name other files.
const CONTAINERS: &str = "mov,mp4,matroska,webm,avi,mpegts,mpeg,flv,ogg,gif,h264,hevc,ivf";

/// Keeps a read's own error, which FFmpeg would reduce to a number or take for the end of the file.
struct Source<R> {
    reader: R,
    failure: Arc<OnceLock<Error>>,
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).map_err(|error| {
            self.failure.get_or_init(|| error.into());
            io::ErrorKind::Other.into()
        })
    }
}

impl<R: Seek> Seek for Source<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.reader.seek(to)
    }
}

pub(crate) struct Container {
    input: Input,
    stream: usize,
    failure: Arc<OnceLock<Error>>,
    /// MP4 and Matroska list their frames with true timestamps.
    pub timed: bool,
}

impl Container {
    pub fn open(reader: impl Read + Seek + Send + 'static) -> Result<Self> {
        crate::init();
        let failure = Arc::new(OnceLock::new());
        let refuse = |cause| {
            failure.get().cloned().unwrap_or_else(|| Error::input(format!("is not a readable video ({cause})")))
        };
        let mut io = StreamIo::from_read_seek(Source { reader, failure: failure.clone() }).map_err(refuse)?;
        let mut options = Dictionary::new();
        options.set("format_whitelist", CONTAINERS);
        options.set("protocol_whitelist", "none");
        // The library's own `input_from_stream` always probes the streams, which decodes frames.
        // SAFETY: the context is checked for null; FFmpeg frees it if opening fails, and else `Input` owns it and `io`.
        let mut input = unsafe {
            let mut context = ffi::avformat_alloc_context();
            if context.is_null() {
                return Err(Error::failed("out of memory"));
            }
            (*context).pb = io.as_mut_ptr();
            (*context).flags |= ffi::AVFMT_FLAG_CUSTOM_IO;
            let mut options = options.disown();
            let status = ffi::avformat_open_input(&mut context, ptr::null(), ptr::null_mut(), &mut options);
            Dictionary::own(options);
            if status < 0 {
                return Err(refuse(status.into()));
            }
            Input::wrap_with_custom_io(context, io)
        };
        let timed = ["mov", "matroska"].iter().any(|name| input.format().name().starts_with(name));
        if !timed {
            // SAFETY: `input` is open, and null means no options.
            unsafe { ffi::avformat_find_stream_info(input.as_mut_ptr(), ptr::null_mut()) };
        }
        let is_video = |stream: &Stream| {
            stream.parameters().medium() == media::Type::Video
                && !stream.disposition().contains(Disposition::ATTACHED_PIC)
        };
        let stream = input.streams().find(is_video).ok_or_else(|| Error::input("has no video stream"))?.index();
        Ok(Self { input, stream, failure, timed })
    }

    pub fn stream(&self) -> Result<Stream<'_>> {
        self.input.stream(self.stream).ok_or_else(|| Error::input("has no video stream"))
    }

    /// The length that the container states, in seconds, if it holds nothing but this stream.
    pub fn stated_seconds(&self) -> Option<f64> {
        (self.input.nb_streams() == 1 && self.input.duration() > 0)
            .then(|| self.input.duration() as f64 / f64::from(ffi::AV_TIME_BASE))
    }

    /// How many packets an MP4 file's own table lists, after its edit list.
    pub fn listed_packets(&self) -> Result<Option<usize>> {
        // SAFETY: the stream belongs to the open input.
        let count = unsafe { ffi::avformat_index_get_entries_count(self.stream()?.as_ptr()) };
        Ok(self.input.format().name().starts_with("mov").then_some(count.max(0) as usize))
    }

    pub fn orientation(&self) -> Result<Orientation> {
        let stream = self.stream()?;
        let matrix = stream.side_data().find(|data| data.kind() == side_data::Type::DisplayMatrix);
        Ok(matrix.map(|matrix| Orientation::from_matrix(matrix.data())).unwrap_or_default())
    }

    pub fn next_packet(&mut self) -> Result<Option<Packet>> {
        loop {
            let mut packet = Packet::empty();
            let status = packet.read(&mut self.input);
            if let Some(failure) = self.failure.get() {
                return Err(failure.clone());
            }
            match status {
                Ok(()) if packet.stream() != self.stream => {}
                Ok(()) if packet.is_corrupt() => return Err(undecodable("a frame is cut short or damaged")),
                Ok(()) => return Ok(Some(packet)),
                Err(ffmpeg_next::Error::Eof) => return Ok(None),
                Err(error) => return Err(undecodable(error)),
            }
        }
    }

    /// Moves to a keyframe at or before `timestamp`, as far as the container knows.
    pub fn seek(&mut self, timestamp: i64) -> bool {
        // SAFETY: the input is open and the stream is one of its own.
        unsafe {
            ffi::av_seek_frame(self.input.as_mut_ptr(), self.stream as i32, timestamp, ffi::AVSEEK_FLAG_BACKWARD) >= 0
        }
    }

    pub fn decoder(&self) -> Result<Decoder> {
        let parameters = self.stream()?.parameters();
        Decoder::open(parameters.id(), codec::Context::from_parameters(parameters).map_err(undecodable)?)
    }
}

/// A single-threaded decoder that fails on damage instead of concealing it. Episodes are decoded in parallel.
pub(crate) struct Decoder(decoder::Opened);

impl Decoder {
    pub fn open(id: codec::Id, context: codec::Context) -> Result<Self> {
        let missing = || {
            Error::input(format!("this FFmpeg has no decoder for `{}`", id.name()))
                .hint("install a build of FFmpeg that has one")
        };
        let mut options = Dictionary::new();
        options.set("threads", "1");
        options.set("err_detect", "explode");
        options.set("max_pixels", &MAX_PIXELS.to_string());
        context.decoder().open_as_with(decoder::find(id).ok_or_else(missing)?, options).map(Self).map_err(undecodable)
    }

    /// Whether the next packets may be skipped if no other frame refers to them.
    pub fn skip_unreferenced(&mut self, skip: bool) {
        self.0.skip_frame(if skip { codec::discard::Discard::NonReference } else { codec::discard::Discard::Default });
    }

    /// Decodes a packet and hands on the frames that are ready. `None` drains the decoder and resets it.
    pub fn feed(&mut self, packet: Option<&Packet>, mut take: impl FnMut(&frame::Video) -> Result<()>) -> Result<()> {
        match packet {
            // To FFmpeg an empty packet means the end of the stream.
            Some(packet) if packet.size() == 0 => return Ok(()),
            Some(packet) => self.0.send_packet(packet),
            None => self.0.send_eof(),
        }
        .map_err(undecodable)?;
        let mut frame = frame::Video::empty();
        loop {
            match self.0.receive_frame(&mut frame) {
                // SAFETY: the frame was just filled.
                Ok(()) if frame.is_corrupt() || unsafe { (*frame.as_ptr()).decode_error_flags } != 0 => {
                    return Err(undecodable("a frame is damaged"));
                }
                Ok(()) => take(&frame)?,
                Err(ffmpeg_next::Error::Other { errno: ffmpeg_next::error::EAGAIN }) => return Ok(()),
                Err(ffmpeg_next::Error::Eof) => {
                    self.0.flush();
                    return Ok(());
                }
                Err(error) => return Err(undecodable(error)),
            }
        }
    }
}
