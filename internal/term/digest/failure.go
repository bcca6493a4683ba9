package digest

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/term"
)

const (
	// maxReason is how many lines may explain a failure, and so how many need no choosing.
	maxReason = 5
	// maxLineBytes is as much of a line as is looked at, and returned.
	maxLineBytes = 400
)

// role is what a line of output says.
type role int

const (
	other role = iota
	// verdict says that something failed, as "--- FAIL: TestTotal" does, but not why.
	verdict
	// remark is a message about a place in a file, as compilers and test runners print it.
	remark
	// complaint calls itself an error.
	complaint
)

type pattern struct {
	role role
	*regexp.Regexp
}

// patterns are tried in order. The first is for what only sounds like a failure.
var patterns = sync.OnceValue(func() []pattern {
	return []pattern{
		{other, regexp.MustCompile(`(?i)^\s*(ok|pass(ed)?|✓|✔|#|=== RUN)\s|\b(warning|note|help)(\[\S+\])?:`)},
		{verdict, regexp.MustCompile(`\bFAIL(ED|URES)?\b|^\s*(not ok|[✖✗×●]) |^_{3,} .* _{3,}$`)},
		{complaint, regexp.MustCompile(
			`(?i)(error|exception|\bpanic|\bfatal)( ?\[\w+\]| [a-z]+\d+)?: +\S|\bpanicked at |^\S+ (error|err!) \S`)},
		{complaint, regexp.MustCompile(`^E {2,}\S|^\s*(expect\(|Expected\b)`)},
		{complaint, regexp.MustCompile(`^\[ERROR\] \S|^\s+\d+:\d+ +error +\S`)},
		{complaint, regexp.MustCompile(`: (command )?not found$|: (No such file or directory|Permission denied)$`)},
		{remark, regexp.MustCompile(`^\s*\S+\.\w+(:\d+(:\d+)?|\(\d+,\d+\)): +\S`)},
	}
})

type line struct {
	text string
	role role
}

func (l line) explains() bool { return l.role >= remark }

func (l line) indentation() int { return len(l.text) - len(strings.TrimLeft(l.text, " ")) }

// Failure picks the lines that tell why a command failed, and counts those that it leaves out: the first message
// that goes with a failure, and then the last words. It returns nothing where the end of the output does as well.
func Failure(result string) (picked []string, omitted int) {
	output, note := splitNote(result)
	lines := parse(output)
	at := firstMessage(lines)
	if len(lines) <= 1 {
		return nil, 0
	}
	if len(lines) <= maxReason {
		for _, l := range lines {
			picked = append(picked, l.text)
		}
		return slices.DeleteFunc(append(picked, note), func(text string) bool { return text == "" }), 0
	}
	if at < 0 {
		return nil, 0
	}
	for _, l := range slices.Backward(lines[:at]) {
		if l.role == verdict {
			picked = append(picked, l.text)
			break
		}
	}
	end := at + 1
	for end < len(lines) && len(picked)+end-at < maxReason && continues(lines[at], lines[end-1], lines[end]) {
		end++
	}
	for _, l := range lines[at:end] {
		picked = append(picked, l.text)
	}
	// The last line may hold what the rule has missed. A single word is only the verdict again.
	if last := lines[len(lines)-1].text; end < len(lines) && len(strings.Fields(last)) > 1 {
		picked = append(picked, last)
	}
	omitted = strings.Count(strings.Trim(output, "\n"), "\n") + 1 - len(picked)
	if note != "" {
		picked = append(picked, note)
	}
	return picked, omitted
}

// parse leaves out blank lines.
func parse(output string) (lines []line) {
	for text := range strings.Lines(output) {
		start := strings.ToValidUTF8(text[:min(len(text), maxLineBytes)], "")
		l := line{text: strings.TrimRight(term.Clean(start), " \n")}
		if at := slices.IndexFunc(patterns(), func(p pattern) bool { return p.MatchString(l.text) }); at >= 0 {
			l.role = patterns()[at].role
		}
		if l.text != "" {
			lines = append(lines, l)
		}
	}
	return lines
}

// firstMessage prefers one from the first verdict on, or just before it, since tests that pass may log errors too.
func firstMessage(lines []line) int {
	having := func(r role) func(line) bool { return func(l line) bool { return l.role == r } }
	if first := slices.IndexFunc(lines, having(verdict)); first >= 0 {
		from := max(first-1, 0)
		if at := slices.IndexFunc(lines[from:], line.explains); at >= 0 {
			return from + at
		}
	}
	if at := slices.IndexFunc(lines, having(complaint)); at >= 0 {
		return at
	}
	return slices.IndexFunc(lines, having(remark))
}

// continues reports whether the next line belongs to the message that starts with first, or is one more like it.
func continues(first, previous, next line) bool {
	return next.explains() || next.indentation() > first.indentation() || strings.HasSuffix(previous.text, ":")
}
