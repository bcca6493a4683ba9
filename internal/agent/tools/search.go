package tools

import (
	"bufio"
	"context"
	"sync"

	"archimedes/internal/sys/buffers"
	"archimedes/internal/sys/secret"
)

const maxSearchedLineBytes = 64 << 20

// search looks for a pattern in files, several at once.
type search struct {
	pattern *pattern
	secrets *secret.Set
	unsaved buffers.Unsaved
	// context is how many lines around a match are wanted, and limit how many matches.
	context, limit int
	scratches      sync.Pool
}

// scratch is the memory that searching one file takes.
type scratch struct{ head, line, lowered []byte }

type fileHits struct {
	name   string
	lines  []hitLine
	binary bool
	err    error
}

type hitLine struct {
	number       int
	text         string
	matched, cut bool
}

// file returns the matches up to one past the limit with their context, but little more than a result can hold.
func (s *search) file(ctx context.Context, path, name string) fileHits {
	memory, ok := s.scratches.Get().(*scratch)
	if !ok {
		memory = &scratch{line: make([]byte, bufio.MaxScanTokenSize)}
	}
	defer s.scratches.Put(memory)
	file, err := open(ctx, s.unsaved, path, memory.head)
	if err != nil {
		return fileHits{err: err}
	}
	defer file.close()
	memory.head = file.head
	hits := fileHits{name: name, binary: file.isBinary()}
	if hits.binary || file.whole() && !file.isUTF16() && !s.pattern.mayMatch(file.head, &memory.lowered) {
		return hits
	}
	lines := bufio.NewScanner(file.text())
	lines.Buffer(memory.line, maxSearchedLineBytes)
	hits.lines = s.scan(lines, memory)
	hits.err = lines.Err()
	return hits
}

func (s *search) scan(lines *bufio.Scanner, memory *scratch) []hitLine {
	var kept, before []hitLine
	matches, size, contextEnd := 0, 0, 0
	for number := 1; size <= maxBytes && (matches <= s.limit || number <= contextEnd) && lines.Scan(); number++ {
		text := lines.Bytes()
		at, matched := s.pattern.find(text, &memory.lowered)
		if !matched && s.context == 0 {
			continue
		}
		if len(text) > maxQuoteBytes { // a secret that is cut would no longer be found
			if masked := s.secrets.Mask(string(text)); masked != string(text) {
				at = len(s.secrets.Mask(string(text[:at])))
				text = []byte(masked)
			}
		}
		before = append(before, hitLine{number, quote(text, at), matched, len(text) > maxQuoteBytes})
		if matched {
			matches++
			if matches <= s.limit {
				contextEnd = number + s.context
			}
		}
		if !matched && number > contextEnd {
			before = before[max(0, len(before)-s.context):]
			continue
		}
		for _, line := range before {
			size += len(line.text) + len("x:1: \n")
		}
		kept = append(kept, before...)
		before = before[:0]
	}
	return kept
}
