package tools

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
	"archimedes/tool"
)

// The most that one result holds.
const (
	maxLines = shell.MaxLines
	maxBytes = shell.MaxBytes
	// maxQuoteBytes is for a line that is only pointed at.
	maxQuoteBytes = 500
)

// limitDetails tells a display what a result leaves out, under Pi's names.
type limitDetails struct {
	Truncation         *truncation `json:"truncation,omitzero"`
	FullOutputPath     string      `json:"fullOutputPath,omitzero"`
	FullOutputError    string      `json:"fullOutputError,omitzero"`
	MatchLimitReached  int         `json:"matchLimitReached,omitzero"`
	ResultLimitReached int         `json:"resultLimitReached,omitzero"`
	EntryLimitReached  int         `json:"entryLimitReached,omitzero"`
	LinesTruncated     bool        `json:"linesTruncated,omitzero"`
}

type truncation struct {
	Content               string `json:"content"`
	Truncated             bool   `json:"truncated"`
	TruncatedBy           string `json:"truncatedBy"`
	TotalLines            int    `json:"totalLines"`
	TotalBytes            int    `json:"totalBytes"`
	OutputLines           int    `json:"outputLines"`
	OutputBytes           int    `json:"outputBytes"`
	LastLinePartial       bool   `json:"lastLinePartial"`
	FirstLineExceedsLimit bool   `json:"firstLineExceedsLimit"`
	MaxLines              int    `json:"maxLines"`
	MaxBytes              int    `json:"maxBytes"`
}

func truncationTo(shown string, totalLines, totalBytes int) *truncation {
	t := &truncation{
		Content: shown, Truncated: true, TruncatedBy: "bytes", TotalLines: totalLines, TotalBytes: totalBytes,
		OutputLines: countLines(shown), OutputBytes: len(shown), MaxLines: maxLines, MaxBytes: maxBytes,
	}
	if t.OutputLines == maxLines {
		t.TruncatedBy = "lines"
	}
	return t
}

// report returns text, or a word on its absence that no provider will reject as empty, and then the notes.
func report(text, ifBlank string, details limitDetails, notes ...string) tool.Result {
	if strings.TrimSpace(text) == "" {
		text = ifBlank
	}
	if len(notes) > 0 {
		text = strings.TrimSuffix(text, "\n") + "\n\n[" + strings.Join(notes, " ") + "]"
	}
	result := tool.Text(text)
	if details != (limitDetails{}) {
		result.Details = jsonx.MustMarshal(details)
	}
	return result
}

// page collects the lines of a listing up to maxBytes.
type page struct {
	text    strings.Builder
	lines   int
	details limitDetails
	notes   []string
}

// add reports whether the line fitted. The listing must end at the first that does not.
func (p *page) add(line string) bool {
	if size := p.text.Len() + 1 + len(line); size > maxBytes {
		p.details.Truncation = truncationTo(p.text.String(), p.lines+1, size)
		p.note("Stopped at %s of output; narrow the search.", sizeText(maxBytes))
		return false
	}
	p.lines++
	if p.lines > 1 {
		p.text.WriteByte('\n')
	}
	p.text.WriteString(line)
	return true
}

func (p *page) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

func (p *page) noteLimit(limit int, things string) {
	p.note("There are more than %d %s; raise limit to see them.", limit, things)
}

func (p *page) noteUnreadable(paths int) {
	if paths > 0 {
		p.note("Skipped %s that could not be read.", count(paths, "path"))
	}
}

func (p *page) result(ifEmpty string) tool.Result {
	return report(p.text.String(), ifEmpty, p.details, p.notes...)
}

// positiveOr takes a limit of zero or less as none given.
func positiveOr(n, fallback int) int {
	if n > 0 {
		return n
	}
	return fallback
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(text[:len(text)-1], "\n") + 1
}

func sizeText(bytes int64) string {
	size, units := float64(bytes), []string{"bytes", "KB", "MB", "GB"}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return strings.TrimSuffix(strconv.FormatFloat(size, 'f', 1, 64), ".0") + " " + units[0]
}

// validText shows each byte that is not UTF-8 as one U+FFFD, which is how edit expects to get it back.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

// runeStart moves an offset back to where its character starts.
func runeStart[Text string | []byte](text Text, offset int) int {
	for back := 0; back < utf8.UTFMax-1 && offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]); back++ {
		offset--
	}
	return offset
}

// quote returns a line, or the maxQuoteBytes of it around an offset.
func quote[Text string | []byte](line Text, around int) string {
	if len(line) <= maxQuoteBytes {
		return validText(string(line))
	}
	start := min(max(0, around-maxQuoteBytes/4), len(line)-maxQuoteBytes)
	end := start + maxQuoteBytes
	text := validText(string(line[runeStart(line, start):runeStart(line, end)]))
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}

// listedName quotes a name that would not stay one line of text.
func listedName(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
