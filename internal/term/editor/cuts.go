package editor

import "slices"

const maxCuts = 60

// ring is what was cut, with the next to be yanked last.
type ring []string

// cut removes the text between the caret and an offset. A run of cuts is yanked as one.
func (e *Editor) cut(to int) {
	start, end := min(e.caret, to), max(e.caret, to)
	switch text, newest := e.text.slice(start, end), len(e.cuts)-1; {
	case text == "" || e.Masked:
	case e.last != cutting || newest < 0:
		e.cuts = append(e.cuts[max(len(e.cuts)-maxCuts+1, 0):], text)
	case to < e.caret:
		e.cuts[newest] = text + e.cuts[newest]
	default:
		e.cuts[newest] += text
	}
	if start < end {
		e.edit(other, start, end, "") // but each is undone by itself
		e.last = cutting
	}
}

func (e *Editor) yank() {
	e.last = other
	if len(e.cuts) > 0 {
		e.edit(yanking, e.caret, e.caret, e.cuts[len(e.cuts)-1])
	}
}

// yankPop swaps what was just yanked for the cut before it.
func (e *Editor) yankPop() {
	if e.last != yanking {
		return
	}
	newest := len(e.cuts) - 1
	yanked := e.cuts[newest]
	e.cuts = slices.Insert(e.cuts[:newest], 0, yanked)
	e.edit(yanking, e.caret-len(yanked), e.caret, e.cuts[newest])
}
