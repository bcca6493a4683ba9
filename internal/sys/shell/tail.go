package shell

import (
	"bytes"
	"os"
	"strings"
	"unicode/utf8"
)

// How much of a command's output is kept in its result, and on disk.
const (
	MaxLines      = 2000
	MaxBytes      = 50 << 10
	MaxSavedBytes = 128 << 20
)

// tail keeps the end of a command's output. Once that is less than the whole, the whole goes to a file.
type tail struct {
	dir string
	// recent holds all of the output, or more than MaxBytes of its end.
	recent     []byte
	size       int
	lineBreaks int

	file    *os.File
	saved   int
	saveErr error
}

func (t *tail) write(chunk string) {
	t.recent = append(t.recent, chunk...)
	t.size += len(chunk)
	t.lineBreaks += strings.Count(chunk, "\n")
	if t.truncated() && t.saveErr == nil && t.saved < MaxSavedBytes {
		t.save()
	}
	if len(t.recent) > 4*MaxBytes {
		t.recent = append(t.recent[:0], t.recent[len(t.recent)-MaxBytes-1:]...)
	}
}

func (t *tail) save() {
	if t.file == nil {
		t.file, t.saveErr = os.CreateTemp(t.dir, "archimedes-bash-*.log")
		if t.saveErr != nil {
			return
		}
	}
	unsaved := t.recent[len(t.recent)-(t.size-t.saved):]
	n, err := t.file.Write(unsaved[:min(len(unsaved), MaxSavedBytes-t.saved)])
	t.saved += n
	t.saveErr = err
	if err != nil {
		t.close()
	}
}

// close removes a file that has a hole in it, which also gives a full disk its space back.
func (t *tail) close() {
	if t.file == nil {
		return
	}
	if err := t.file.Close(); t.saveErr == nil {
		t.saveErr = err
	}
	if t.saveErr != nil {
		_ = os.Remove(t.file.Name())
		t.file = nil
	}
}

func (t *tail) lines() int {
	if t.size > 0 && t.recent[len(t.recent)-1] != '\n' {
		return t.lineBreaks + 1
	}
	return t.lineBreaks
}

func (t *tail) truncated() bool { return t.size > MaxBytes || t.lines() > MaxLines }

func (t *tail) result() Result {
	result := Result{Truncated: t.truncated(), TotalLines: t.lines(), TotalBytes: t.size}
	start := 0
	if result.Truncated {
		start = t.start()
		result.MidLine = t.recent[start-1] != '\n'
	}
	result.Output = string(t.recent[start:])
	if t.saveErr != nil {
		result.FullOutputError = t.saveErr.Error()
	} else if t.file != nil {
		result.FullOutputPath = t.file.Name()
	}
	return result
}

// start returns where the kept part of recent begins: at a line, unless that would waste most of the allowance.
func (t *tail) start() int {
	earliest := max(0, len(t.recent)-MaxBytes)
	start := len(t.recent)
	for range MaxLines {
		previous := bytes.LastIndexByte(t.recent[:start-1], '\n') + 1
		if previous >= earliest {
			start = previous
			continue
		}
		if start-earliest > MaxBytes/2 {
			for start = earliest; !utf8.RuneStart(t.recent[start]); {
				start++
			}
		}
		break
	}
	return start
}
