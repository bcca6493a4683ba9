package images

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// withoutDamagedExtras drops the ancillary chunks of a PNG whose checksums are wrong, as browsers do. Go's decoder
// and some providers refuse the whole picture over one.
func withoutDamagedExtras(data []byte) []byte {
	const signature, framing, ancillary = 8, 12, 0x20
	var kept []byte
	from := 0
	for at := signature; at+framing <= len(data); {
		size := int64(binary.BigEndian.Uint32(data[at:]))
		if size > int64(len(data)-at-framing) {
			break
		}
		end := at + framing + int(size)
		if data[at+4]&ancillary != 0 && crc32.ChecksumIEEE(data[at+4:end-4]) != binary.BigEndian.Uint32(data[end-4:]) {
			kept, from = append(kept, data[from:at]...), end
		}
		at = end
	}
	if from == 0 {
		return data
	}
	return slices.Concat(kept, data[from:])
}
