package images

import (
	"bytes"
	"encoding/binary"
	"image"
)

// orientation is the EXIF tag, from 1 to 8, that says how a camera was held.
type orientation uint16

const (
	upright        orientation = 1
	orientationTag             = 0x0112
	exifPrefix                 = "Exif\x00\x00"
)

func orientationOf(mimeType string, data []byte) orientation {
	switch mimeType {
	case typeJPEG:
		return readOrientation(jpegExif(data))
	case typeWebP:
		return readOrientation(webpExif(data))
	}
	return upright
}

func jpegExif(data []byte) []byte {
	const app1, startOfScan = 0xe1, 0xda
	for data = skip(data, 2); len(data) > 4 && data[0] == 0xff && data[1] != startOfScan; {
		if exif, ok := bytes.CutPrefix(data[4:], []byte(exifPrefix)); ok && data[1] == app1 {
			return exif
		}
		data = skip(data, 2+uint64(binary.BigEndian.Uint16(data[2:])))
	}
	return nil
}

func webpExif(data []byte) []byte {
	for data = skip(data, 12); len(data) > 8; {
		if string(data[:4]) == "EXIF" {
			return bytes.TrimPrefix(data[8:], []byte(exifPrefix))
		}
		size := uint64(binary.LittleEndian.Uint32(data[4:]))
		data = skip(data, 8+size+size%2)
	}
	return nil
}

// readOrientation looks through the first directory of a TIFF structure.
func readOrientation(tiff []byte) orientation {
	const entrySize = 12
	if len(tiff) < 8 {
		return upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := skip(tiff, uint64(order.Uint32(tiff[4:])))
	entries := skip(directory, 2)
	for i := 0; len(entries) >= entrySize && i < int(order.Uint16(directory)); i++ {
		if value := order.Uint16(entries[8:]); order.Uint16(entries) == orientationTag && value >= 1 && value <= 8 {
			return orientation(value)
		}
		entries = entries[entrySize:]
	}
	return upright
}

func skip(data []byte, n uint64) []byte { return data[min(n, uint64(len(data))):] }

func (o orientation) sideways() bool { return o >= 5 }

// size converts between the stored size and the upright one.
func (o orientation) size(size image.Point) image.Point {
	if o.sideways() {
		return image.Pt(size.Y, size.X)
	}
	return size
}

// apply returns the picture upright.
func (o orientation) apply(stored *image.RGBA) *image.RGBA {
	if o == upright {
		return stored
	}
	mirrorX, mirrorY := o == 2 || o == 3 || o == 7 || o == 8, o == 3 || o == 4 || o == 6 || o == 7
	size := stored.Rect.Size()
	turned := image.NewRGBA(image.Rectangle{Max: o.size(size)})
	for y := range size.Y {
		for x := range size.X {
			to := image.Pt(x, y)
			if mirrorX {
				to.X = size.X - 1 - x
			}
			if mirrorY {
				to.Y = size.Y - 1 - y
			}
			to = o.size(to)
			turned.SetRGBA(to.X, to.Y, stored.RGBAAt(x, y))
		}
	}
	return turned
}
