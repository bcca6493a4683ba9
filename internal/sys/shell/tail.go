package shell

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"
)

// How much of a command's output is kept in its result, and on disk.
const (
	MaxLines      = 2000
	MaxBytes      = 50 << 10
	MaxSavedBytes = 128 << 20
	// Of what is shown of cut output, this much is its start.
	headLines = MaxLines / 10
	HeadBytes = MaxBytes / 10
)

// tail keeps the end of a command's output, and its head. Once that is less than the whole, the whole goes to a file.
type tail struct {
	dir  string
	head []byte
	// recent holds all of the output, or more than MaxBytes of its end.
	recent     []byte
	size       int
	lineBreaks int

	file    *os.File
	saved   int
	saveErr error
}

func (t *tail) write(chunk string) {
	t.head = append(t.head, chunk[:min(len(chunk), HeadBytes-len(t.head))]...)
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
		start = startOfEnd(t.recent, MaxLines, MaxBytes)
		result.Head = string(t.head)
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

// Abridged is Output, or the start and the end of all the output within the same limits, with a line for the gap.
func (r Result) Abridged() string {
	if !r.Truncated {
		return r.Output
	}
	const gapLineBytes = 64
	head := startOf(r.Head)
	end := r.Output[startOfEnd([]byte(r.Output), MaxLines-headLines-1, MaxBytes-HeadBytes-gapLineBytes):]
	gap := fmt.Sprintf("[… %d bytes are left out …]", r.TotalBytes-len(head)-len(end))
	if strings.HasSuffix(head, "\n") {
		if whole := len(end) < len(r.Output) && r.Output[len(r.Output)-len(end)-1] == '\n'; whole {
			shown := strings.Count(head, "\n") + strings.Count(strings.TrimSuffix(end, "\n"), "\n") + 1
			gap = fmt.Sprintf("[… %d lines are left out …]", r.TotalLines-shown)
		}
	}
	return strings.TrimSuffix(head, "\n") + "\n" + gap + "\n" + end
}

// startOf ends a head with a line, unless that would waste most of it.
func startOf(head string) string {
	end, lines := 0, 0
	for line := range strings.Lines(head) {
		if lines == headLines || !strings.HasSuffix(line, "\n") {
			break
		}
		end += len(line)
		lines++
	}
	if lines < headLines && end < len(head)/2 {
		return strings.ToValidUTF8(head, "")
	}
	return head[:end]
}

// startOfEnd returns where the kept part of a text begins: at a line, unless that would waste most of the allowance.
func startOfEnd(text []byte, maxLines, maxBytes int) int {
	earliest := max(0, len(text)-maxBytes)
	start := len(text)
	for lines := 0; lines < maxLines && start > 0; lines++ {
		previous := bytes.LastIndexByte(text[:start-1], '\n') + 1
		if previous >= earliest {
			start = previous
			continue
		}
		if start-earliest > maxBytes/2 {
			for start = earliest; !utf8.RuneStart(text[start]); {
				start++
			}
		}
		break
	}
	return start
}
