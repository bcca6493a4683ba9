package transcript

// firstRows is how many of the last rows a page starts with, and the most new ones that a patch holds.
// A page asks for others when it needs them.
const firstRows = 30

// whole stands for a change that did not just add text.
const whole = -1

// Patch brings a page up to date.
type Patch struct {
	// Reset says to forget all rows first.
	Reset bool `json:"reset,omitzero"`
	Epoch int  `json:"epoch"`
	Count int  `json:"count"`
	// Rows replace those at their indexes. Appended is text to add to rows that came in an earlier patch.
	Rows     map[int]Row    `json:"rows"`
	Appended map[int]string `json:"appended"`
}

// Follower gathers the changes for one page.
type Follower struct {
	transcript *Transcript
	epoch      int
	// from and count bound the rows that patches have given the page.
	from, count int
	// dirty has, for each of the page's rows that changed, whole or else the length of the text that the page has.
	dirty map[int]int
}

// Follow returns a follower whose first patch is a reset.
func (t *Transcript) Follow() *Follower {
	f := &Follower{transcript: t, epoch: -1, dirty: map[int]int{}}
	if t.followers == nil {
		t.followers = map[*Follower]bool{}
	}
	t.followers[f] = true
	return f
}

// Close ends the gathering.
func (f *Follower) Close() { delete(f.transcript.followers, f) }

func (t *Transcript) changed(index, keptText int) {
	for f := range t.followers {
		if _, dirty := f.dirty[index]; index < f.from || index < f.count && keptText == whole {
			f.dirty[index] = whole
		} else if index < f.count && !dirty {
			f.dirty[index] = keptText
		}
	}
}

// Take returns what has changed, or nil.
func (f *Follower) Take() *Patch {
	t := f.transcript
	patch := &Patch{
		Reset: f.epoch != t.epoch, Epoch: t.epoch, Count: len(t.rows),
		Rows: map[int]Row{}, Appended: map[int]string{},
	}
	if patch.Reset {
		f.epoch, f.from, f.count = t.epoch, 0, 0
		clear(f.dirty)
	} else if len(f.dirty) == 0 && f.count == len(t.rows) {
		return nil
	}
	for index, kept := range f.dirty {
		if kept == whole {
			patch.Rows[index] = rowOf(t.rows[index])
		} else {
			patch.Appended[index] = t.rows[index].Text[kept:]
		}
	}
	if skipTo := len(t.rows) - firstRows; skipTo > f.count {
		f.from, f.count = skipTo, skipTo
	}
	clear(f.dirty)
	for ; f.count < len(t.rows); f.count++ {
		patch.Rows[f.count] = rowOf(t.rows[f.count])
	}
	return patch
}
