package session

import (
	"bytes"
	"os"
	"slices"
)

// Ending returns the last entries of a session's active branch, if the file is large enough for a wait. They are for a
// first look while it is opened.
func Ending(path string) (entries []*Entry) {
	const slowToOpen, endSize = 4 << 20, 128 << 10
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() < slowToOpen {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil // opening it says why
	}
	defer file.Close()
	end := make([]byte, endSize)
	size, _ := file.ReadAt(end, info.Size()-endSize)
	_, whole, _ := bytes.Cut(end[:size], []byte("\n"))
	for _, line := range slices.Backward(decodeLines(whole, true)) {
		if line.entry == nil {
			continue
		}
		if len(entries) == 0 || entries[0].ParentID != nil && *entries[0].ParentID == line.entry.ID {
			entries = slices.Insert(entries, 0, line.entry)
		}
	}
	return entries
}
