package wire

import (
	"slices"
	"strings"
	"unicode"

	"archimedes/internal/llm"
)

// thinkTags follows the thinking that a server has left in tags at the start of a reply's text.
type thinkTags struct {
	// closer is "" until a tag has opened. thinking is nil while the tag holds only white space.
	closer   string
	thinking *Part
	closed   bool
}

func tagPairs() [][2]string {
	return [][2]string{{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"[THINK]", "[/THINK]"}}
}

// sortTags moves what has arrived between the tags to a part of thinking. It holds back what may be half of a tag.
func (p *Part) sortTags() {
	t := p.tags
	if t == nil || t.closer == "" && !p.openTag() {
		return
	}
	if !t.closed {
		thought, _, closed := strings.Cut(p.SoFar(), t.closer)
		if !closed && !p.ended {
			thought = thought[:len(thought)-partialSuffix(thought, t.closer)]
		}
		p.from += len(thought)
		p.think(thought)
		if closed {
			p.from += len(t.closer)
		}
		if !closed && !p.ended {
			return
		}
		t.closed = true
		t.thinking.End()
	}
	p.from += len(p.SoFar()) - len(trimLeft(p.SoFar()))
	if p.SoFar() != "" {
		p.tags = nil
	}
}

// openTag reports whether the text starts with a tag, and stops the search once it cannot.
func (p *Part) openTag() bool {
	const maxLeadingSpace = 64
	text, undecided := trimLeft(p.SoFar()), false
	for _, pair := range tagPairs() {
		if rest, ok := strings.CutPrefix(text, pair[0]); ok {
			p.tags.closer, p.from = pair[1], p.arrived.Len()-len(rest)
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
// reply streams. The closer must stand on a line of its own, outside any block of code.
func splitAtLoneCloser(content llm.Content) llm.Content {
	if len(content) == 0 || content[0].TextSignature != "" || len(content.Of(llm.BlockThinking)) > 0 {
		return content
	}
	thought, answer, found := strings.Cut("\n"+content[0].Text+"\n", "\n</think>\n")
	if !found || strings.Contains(thought, "<think>") || strings.Count(thought, "```")%2 == 1 {
		return content
	}
	thinking := llm.Block{Type: llm.BlockThinking, Thinking: strings.TrimSpace(thought)}
	return slices.Concat(llm.Content{thinking, llm.Text(strings.TrimSpace(answer))}, content[1:])
}
