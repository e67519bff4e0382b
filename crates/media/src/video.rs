use std::collections::BTreeMap;
use std::io::{Read, Seek};

use bytes::Bytes;
use ffmpeg_next::codec::Id;
use rewardsmith_core::{Error, ErrorKind, Result};

use crate::container::Container;
use crate::picture::Painter;
use crate::{VideoIndex, View, undecodable};

/// The frames at the ascending, distinct `indices`, as JPEG.
pub fn video_frames<R: Read + Seek + Send + 'static>(
    open: impl Fn() -> R,
    index: &VideoIndex,
    indices: &[u32],
    view: View,
) -> Result<Vec<Bytes>> {
    if let Some(frame) = indices.last().filter(|frame| **frame >= index.frames()) {
        return Err(Error::input(format!("has no frame {frame}: it has {} frames", index.frames())));
    }
    if index.keys.count() > 0 {
        match by_seeking(Container::open(open())?, index, indices, view) {
            // Some streams flag keyframes from which decoding cannot start. Counting settles whether it is damage.
            Err(error) if error.kind == ErrorKind::Input => {}
            result => return result,
        }
    }
    by_counting(Container::open(open())?, indices, view)
}

/// Decodes each group of pictures from its keyframe up to the last packet that is wanted from it.
fn by_seeking(mut container: Container, index: &VideoIndex, indices: &[u32], view: View) -> Result<Vec<Bytes>> {
    let mut groups: BTreeMap<usize, Vec<i64>> = BTreeMap::new();
    for time in indices.iter().filter_map(|frame| index.times.get(*frame as usize)) {
        // Going by display time sends an open group's leading frames to the keyframe before, which they need.
        groups.entry(index.keys.floor(time).unwrap_or(0)).or_default().push(time);
    }
    let can_skip = matches!(container.stream()?.parameters().id(), Id::H264 | Id::MPEG4);
    let (mut decoder, orientation) = (container.decoder()?, container.orientation()?);
    let mut frames = BTreeMap::new();
    for (key, wanted) in groups {
        let mut take = |frame: &ffmpeg_next::frame::Video| {
            if let Some(time) = frame.pts().filter(|time| wanted.binary_search(time).is_ok()) {
                frames.insert(time, Painter::jpeg(frame, view, orientation)?);
            }
            Ok(())
        };
        let mut packet = seek_key(&mut container, index, key)?;
        let mut left = wanted.len();
        loop {
            let is_wanted = packet.pts().is_some_and(|time| wanted.binary_search(&time).is_ok());
            decoder.skip_unreferenced(can_skip && !is_wanted);
            decoder.feed(Some(&packet), &mut take)?;
            left -= usize::from(is_wanted);
            if left == 0 {
                break;
            }
            packet = container.next_packet()?.ok_or_else(|| undecodable("it ends early"))?;
        }
        decoder.feed(None, &mut take)?;
    }
    if frames.len() == indices.len() {
        Ok(frames.into_values().collect())
    } else {
        Err(undecodable("a frame is missing"))
    }
}

/// Returns the packet of keyframe number `key`. Containers seek by decode time, so they may land early or late.
fn seek_key(container: &mut Container, index: &VideoIndex, key: usize) -> Result<ffmpeg_next::Packet> {
    let target = index.keys.get(key);
    for from in [key, key.saturating_sub(1), 0].into_iter().filter_map(|from| index.keys.get(from)) {
        if !container.seek(from) {
            continue;
        }
        while let Some(packet) = container.next_packet()?.filter(|packet| !packet.is_key() || packet.pts() <= target) {
            if packet.pts() == target {
                return Ok(packet);
            }
        }
    }
    Err(undecodable("a keyframe cannot be found"))
}

fn by_counting(mut container: Container, indices: &[u32], view: View) -> Result<Vec<Bytes>> {
    let (mut decoder, orientation) = (container.decoder()?, container.orientation()?);
    let (mut frames, mut position) = (Vec::new(), 0);
    while frames.len() < indices.len() {
        let packet = container.next_packet()?;
        let fed = decoder.feed(packet.as_ref(), |frame| {
            if indices.get(frames.len()) == Some(&position) {
                frames.push(Painter::jpeg(frame, view, orientation)?);
            }
            position += 1;
            Ok(())
        });
        fed.map_err(|error| error.at(format!("near frame {position}")))?;
        if packet.is_none() && frames.len() < indices.len() {
            return Err(undecodable(format!("it gives only {position} frames")));
        }
    }
    Ok(frames)
}
