package wire

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"archimedes/llm"
)

// thinkTags follows the thinking that a server has left in tags at the start of a reply's text.
type thinkTags struct {
	// closer ends the tag that is open. thinking is nil while the tags hold only white space.
	open     bool
	closer   string
	thinking *Part
}

func tagPairs() [][2]string {
	return [][2]string{
		{"<think>", "</think>"},
		{"<thinking>", "</thinking>"},
		{"<thought>", "</thought>"},
		{"[THINK]", "[/THINK]"},
		{"</think>\n", ""}, // What is left where a server has moved the thinking to a field of its own.
	}
}

// sortTags moves what has arrived between the tags to a part of thinking. It holds back what may be half of a tag.
func (p *Part) sortTags() {
	t := p.tags
	for p.tags != nil && (t.open || p.openTag()) {
		thought, _, closed := strings.Cut(p.SoFar(), t.closer)
		if !closed && !p.ended {
			thought = thought[:len(thought)-partialSuffix(thought, t.closer)]
		}
		p.from += len(thought)
		p.think(thought)
		if !closed {
			break
		}
		p.from, t.open = p.from+len(t.closer), false
	}
	if t != nil && (p.tags == nil || p.ended) {
		t.thinking.End()
	}
}

// openTag reports whether the text starts with a tag, and stops the search once it cannot.
func (p *Part) openTag() bool {
	const maxLeadingSpace = 64
	text, undecided := trimLeft(p.SoFar()), false
	if p.from > 0 { // The white space after a tag is no part of the answer.
		p.from = p.arrived.Len() - len(text)
	}
	for _, pair := range tagPairs() {
		if rest, ok := strings.CutPrefix(text, pair[0]); ok {
			p.tags.open, p.tags.closer, p.from = true, pair[1], p.arrived.Len()-len(rest)
			return true
		}
		undecided = undecided || strings.HasPrefix(pair[0], text)
	}
	if !undecided || len(p.SoFar())-len(text) > maxLeadingSpace {
		p.tags = nil
	}
	return false
}

func (p *Part) think(text string) {
	t := p.tags
	if t.thinking == nil {
		if IsBlank(text) {
			return
		}
		text = trimLeft(text)
		t.thinking = p.reply.Open(llm.Block{Type: llm.BlockThinking})
	}
	t.thinking.Add(text)
}

// partialSuffix returns the length of the start of a tag that text ends with.
func partialSuffix(text, tag string) int {
	n := len(tag) - 1
	for n > 0 && !strings.HasSuffix(text, tag[:n]) {
		n--
	}
	return n
}

func trimLeft(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) }

// splitAtLoneCloser finds the thinking of a model whose template opens the tag for it. That cannot be told while the
// reply streams. The closer must stand on a line of its own or touch the end of a sentence, outside any code.
func splitAtLoneCloser(content llm.Content) llm.Content {
	if len(content) == 0 || content[0].TextSignature != "" || len(content.Of(llm.BlockThinking)) > 0 {
		return content
	}
	thought, answer, found := strings.Cut(content[0].Text, "</think>")
	if !found || strings.Contains(thought, "<think>") || strings.Count(thought, "```")%2 == 1 {
		return content
	}
	line := thought[strings.LastIndexByte(thought, '\n')+1:]
	last, _ := utf8.DecodeLastRuneInString(line)
	alone := line == "" && (answer == "" || answer[0] == '\n' || answer[0] == '\r')
	endsSentence := strings.ContainsRune(".!。", last) && strings.Count(line, "`")%2 == 0 &&
		strings.Count(line, `"`)%2 == 0
	if !alone && !endsSentence {
		return content
	}
	thinking := llm.Block{Type: llm.BlockThinking, Thinking: strings.TrimSpace(thought)}
	return slices.Concat(llm.Content{thinking, llm.Text(strings.TrimSpace(answer))}, content[1:])
}
