package editor

const maxSteps = 1000

// step is how to take an edit back: put removed in place of the text from start to end.
type step struct {
	gesture    gesture
	start, end int
	removed    string
	caret      int
}

// edit replaces a part of the text, and leaves the caret after it. It joins the last step if it continues that.
func (e *Editor) edit(g gesture, start, end int, text string) {
	if start == end && text == "" {
		return
	}
	next := step{g, start, start + len(text), e.text.slice(start, end), e.caret}
	if g == other || g != e.last || len(e.steps) == 0 || !e.steps[len(e.steps)-1].absorb(next) {
		e.steps = append(e.steps[max(len(e.steps)-maxSteps+1, 0):], next)
	}
	e.text.replace(start, end, text)
	e.edits++
	e.caret, e.last = next.end, g
}

// absorb makes the step take the next back too, if that starts at its end or replaces just what it wrote.
func (s *step) absorb(next step) bool {
	switch removedEnd := next.start + len(next.removed); {
	case next.start == s.end:
		s.end, s.removed = next.end, s.removed+next.removed
	case next.start == s.start && removedEnd == s.end:
		s.end = next.end
	case removedEnd == s.start && s.start == s.end:
		s.start, s.end, s.removed = next.start, next.end, next.removed+s.removed
	default:
		return false
	}
	return true
}

func (e *Editor) undo() {
	e.last = other
	if len(e.steps) == 0 {
		return
	}
	s := e.steps[len(e.steps)-1]
	e.text.replace(s.start, s.end, s.removed)
	e.edits++
	e.steps, e.caret = e.steps[:len(e.steps)-1], s.caret
	if s.gesture == recalling {
		e.history.leave()
	}
}
