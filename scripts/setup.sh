#!/bin/sh
# Installs FFmpeg's libraries and clang, which the build needs, if they are missing.
set -eu

if ! command -v cargo >/dev/null; then
    echo "Rust is missing. Install it from https://rustup.rs and run this again." >&2
    exit 1
fi

if command -v clang >/dev/null && pkg-config --exists libavcodec libavformat libavutil libswscale 2>/dev/null; then
    exit 0
fi

as_root() {
    echo "Installing what the build needs: $*" >&2
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

if command -v apt-get >/dev/null; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        build-essential pkg-config clang libclang-dev libavcodec-dev libavformat-dev libavutil-dev libswscale-dev
elif command -v dnf >/dev/null; then
    as_root dnf install -y gcc pkgconf-pkg-config clang clang-devel ffmpeg-free-devel
elif command -v brew >/dev/null; then
    echo "Installing what the build needs: brew install pkgconf ffmpeg" >&2
    brew install pkgconf ffmpeg
else
    echo "Install clang, pkg-config and the development files of libavcodec, libavformat, libavutil and libswscale." >&2
    exit 1
fi
