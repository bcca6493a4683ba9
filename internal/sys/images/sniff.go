// Package images makes pictures acceptable to model providers, which reject a whole request over one bad image.
package images

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	typePNG  = "image/png"
	typeJPEG = "image/jpeg"
	typeGIF  = "image/gif"
	typeWebP = "image/webp"
	typeBMP  = "image/bmp"
)

// SniffBytes is how much of a file's start Sniff needs.
const SniffBytes = 1024

// Sniff returns the type of the image that starts with head, or "" if it is none that Fit can read. It looks past
// the magic number, since text may start with "GIF89a" or "BM" too.
func Sniff(head []byte) (mimeType string) {
	head = head[:min(len(head), SniffBytes)]
	has := func(offset int, magic string) bool {
		return len(head) >= offset && bytes.HasPrefix(head[offset:], []byte(magic))
	}
	switch {
	case has(0, "\x89PNG\r\n\x1a\n"):
		return typePNG
	case has(0, "\xff\xd8\xff"):
		return typeJPEG
	case (has(0, "GIF87a") || has(0, "GIF89a")) && slices.Contains(head, 0):
		return typeGIF
	case has(0, "RIFF") && has(8, "WEBPVP8"):
		return typeWebP
	case has(0, "BM") && len(head) >= 18 && isBitmapHeaderSize(binary.LittleEndian.Uint32(head[14:])):
		return typeBMP
	}
	return ""
}

func isBitmapHeaderSize(size uint32) bool { return size == 40 || size == 108 || size == 124 }
