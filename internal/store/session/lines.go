package session

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"archimedes/internal/sys/jsonx"
)

const (
	// maxJunkSize bounds a line that does not begin as an entry does. An entry may have any size.
	maxJunkSize = 256 << 20
	// maxDetailsSize is the most of a result's details that is held in memory. They are only for display, and no
	// client could take more.
	maxDetailsSize = 8 << 20
	maxHeaderSize  = 1 << 20
	// maxDamaged bounds the lines that are no entries, each of which takes far more memory than it has bytes.
	maxDamaged = 100_000
	// batchSize is how much text one goroutine decodes at a time.
	batchSize = 128 << 10
)

var (
	errNotSession = errors.New("not a session file")
	errLongLine   = errors.New("a line that is no entry is longer than the limit")
)

// lineReader reads a session file whose header it has checked.
type lineReader struct {
	header Header
	file   *os.File
	text   *bufio.Reader
}

func openLines(path string) (*lineReader, error) {
	// Opening a named pipe would wait for a writer.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is %w", path, errNotSession)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text := transform.NewReader(bufio.NewReaderSize(file, 32<<10), unicode.BOMOverride(transform.Nop))
	r := &lineReader{file: file, text: bufio.NewReaderSize(text, 32<<10)}
	var line []byte
	for err == nil && len(bytes.TrimSpace(line)) == 0 {
		line, err = r.appendLine(line[:0], maxHeaderSize)
	}
	if jsonx.Unmarshal(line, &r.header) == nil && r.header.Type == headerType && r.header.ID != "" {
		return r, nil
	}
	r.close()
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, errLongLine) {
		err = fmt.Errorf("%s is %w: its first line is no session header", path, errNotSession)
	}
	return nil, err
}

func (r *lineReader) close() { _ = r.file.Close() }

// hasByteOrderMark is told by the first byte, since a header starts with ASCII.
func (r *lineReader) hasByteOrderMark() bool {
	var first [1]byte
	_, _ = r.file.ReadAt(first[:], 0)
	return first[0] >= 0xEF
}

func (r *lineReader) appendEntry(text []byte) ([]byte, error) {
	const opening = `{"type":"`
	if start, _ := r.text.Peek(len(opening)); string(start) == opening {
		return r.appendLine(text, math.MaxInt)
	}
	return r.appendLine(text, maxJunkSize)
}

// appendLine returns io.EOF together with the last line.
func (r *lineReader) appendLine(text []byte, limit int) ([]byte, error) {
	// A long line is joined only at its end: a slice that grew with it would take several times its size.
	var parts [][]byte
	for size := 0; ; {
		part, err := r.text.ReadSlice('\n')
		size += len(part)
		if size > limit {
			return nil, fmt.Errorf("%s: %w of %d MB", r.file.Name(), errLongLine, limit>>20)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			parts = append(parts, bytes.Clone(part))
			continue
		}
		text = slices.Grow(text, size)
		for _, earlier := range parts {
			text = append(text, earlier...)
		}
		return append(text, part...), err
	}
}

// batch is what some lines in a row hold.
type batch []decodedLine

// decodedLine has an entry, or else the text that is none.
type decodedLine struct {
	entry   *Entry
	damaged []byte
}

func (b batch) countDamaged() (count int64) {
	for _, line := range b {
		if line.entry == nil {
			count++
		}
	}
	return count
}

// decode reads the rest of the file on all cores.
func (r *lineReader) decode() (batches []*batch, err error) {
	// Waiting for a buffer is what bounds the goroutines, and the text in memory.
	buffers := make(chan []byte, runtime.GOMAXPROCS(0)+1)
	for range cap(buffers) {
		buffers <- nil
	}
	var decoders sync.WaitGroup
	var damaged atomic.Int64
	for err == nil && damaged.Load() <= maxDamaged {
		text := (<-buffers)[:0]
		for err == nil && len(text) < batchSize {
			text, err = r.appendEntry(text)
		}
		decoded := new(batch)
		batches = append(batches, decoded)
		decoders.Go(func() {
			*decoded = decodeLines(text, r.header.Version >= 2)
			damaged.Add(decoded.countDamaged())
			if cap(text) > maxDetailsSize {
				text = nil
			}
			buffers <- text
		})
	}
	decoders.Wait()
	if damaged.Load() > maxDamaged {
		return nil, fmt.Errorf("%s has more than the limit of %d unreadable lines", r.file.Name(), maxDamaged)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return batches, nil
}

func decodeLines(text []byte, haveIDs bool) (decoded batch) {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		if entry := parseEntry(line); entry != nil && (entry.ID != "" || !haveIDs) {
			if entry.Message != nil {
				entry.Message.Details = jsonx.Shorten(entry.Message.Details, maxDetailsSize)
			}
			decoded = append(decoded, decodedLine{entry: entry})
		} else {
			decoded = append(decoded, decodedLine{damaged: bytes.Clone(line)})
		}
	}
	return decoded
}
