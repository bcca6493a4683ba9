package catalog

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"archimedes/internal/store/safefile"
)

// The files of a stored release share one zip file, so that they are replaced all at once and a running process keeps
// those that it started with. Its comment, which comes last, is a checksum that shows damage without unpacking any.
const checksumSize = 8

func checksum(content []byte) []byte {
	return fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE(content[:max(0, len(content)-checksumSize)]))
}

func readStored(path string) (*tables, error) {
	content, err := safefile.Read(path, maxDataSize)
	if err != nil {
		return nil, err
	}
	if !bytes.HasSuffix(content, checksum(content)) {
		return nil, errors.New("it is damaged")
	}
	files, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	return openTables(files)
}

func writeStored(path string, files map[string][]byte) error {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := archive.Create(name)
		if err == nil {
			_, err = file.Write(files[name])
		}
		if err != nil {
			return err
		}
	}
	if err := errors.Join(archive.SetComment(string(make([]byte, checksumSize))), archive.Close()); err != nil {
		return err
	}
	content := buffer.Bytes()
	copy(content[len(content)-checksumSize:], checksum(content))
	return safefile.Write(path, content, safefile.Options{})
}
