#!/bin/sh
# Builds the FFmpeg that the wheel bundles into the folder $1: only what rewardsmith calls, and nothing under the GPL.
# The source is that of the installed Debian package, so a binary that was linked against the one runs on the other.
set -eu

mkdir -p "$1"
cd "$1"
version=$(dpkg-query -W -f '${source:Version}' libavcodec-dev)
stamp="$version $(cksum <"$0")"
if [ "$(cat built 2>/dev/null)" = "$stamp" ]; then
    exit 0
fi
rm -rf built source lib apt ffmpeg_*

# Source packages are fetched through lists of our own, which leaves the system's as they are.
mkdir -p apt/lists/partial apt/parts
for file in /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources /etc/apt/sources.list.d/ubuntu.sources; do
    if [ -f "$file" ]; then
        sed 's/^deb /deb-src /; s/^Types: .*/Types: deb-src/' "$file" >"apt/parts/$(basename "$file")"
    fi
done
apt_get() {
    apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD/apt/parts" \
        -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt" "$@"
}
apt_get update
apt_get source --download-only "ffmpeg=$version"
dpkg-source -x ffmpeg_*.dsc source >/dev/null

prefix=$PWD
cd source
./configure --prefix="$prefix" --enable-shared --disable-static --disable-debug \
    --disable-programs --disable-doc --disable-network --disable-autodetect --disable-everything \
    --disable-avdevice --disable-avfilter --disable-swresample --enable-zlib --enable-libdav1d \
    --enable-decoder=h264,hevc,libdav1d,mpeg4,msmpeg4v3,mpeg1video,mpeg2video,vp8,vp9,theora,flv,ffv1,prores \
    --enable-decoder=rawvideo,mjpeg,png,webp,bmp,gif \
    --enable-parser=h264,hevc,av1,mpeg4video,mpegvideo,vp3,vp8,vp9,mjpeg,png,gif \
    --enable-demuxer=mov,matroska,avi,mpegts,mpegps,mpegvideo,flv,ogg,gif,h264,hevc,ivf \
    --enable-bsf=extract_extradata --enable-encoder=mjpeg,mpeg4 --enable-muxer=mp4 --enable-protocol=file >../configure.log
make -s -j"$(nproc)" install-libs >../make.log 2>&1 || { tail -n 20 ../make.log >&2; exit 1; }
echo "$stamp" >../built
