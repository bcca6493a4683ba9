// Package textedit replaces passages of a file's content and touches no other byte, whatever its line endings and
// encoding. It knows nothing of disks.
package textedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	byteOrderMark = "\ufeff"
	// maxPlacesNamed bounds the search for a passage that occurs all over.
	maxPlacesNamed = 10
	// minTellingText is the length of a text that is unlikely to be in a file by chance.
	minTellingText = 8
)

// Edit replaces the one occurrence of Old, or All of them.
type Edit struct {
	Old, New string
	All      bool
}

// Change is content before and after some edits.
type Change struct {
	Before, After string
	splices       []splice
}

// Replacements counts the passages that were replaced.
func (c Change) Replacements() int { return len(c.splices) }

// splice puts text in place of Before[start:end].
type splice struct {
	start, end int
	text       string
	// edit is the index of the edit that asked for it.
	edit int
}

// Apply makes all of the edits, or says of each that fails how to mend it. All are looked for in the content as
// given: first exactly but for CRLF, then also overlooking typography and white space at the ends of lines.
func Apply(content string, edits []Edit) (Change, error) {
	body := strings.TrimPrefix(content, byteOrderMark)
	doc := document{
		text: body, isUTF8: utf8.ValidString(body), exact: exactView(body),
		loose: sync.OnceValue(func() view { return looseView(body) }),
	}
	mark := len(content) - len(body)
	var splices []splice
	var failures []error
	for i, edit := range edits {
		if mark > 0 && strings.HasPrefix(edit.Old, byteOrderMark) {
			edit = Edit{edit.Old[mark:], strings.TrimPrefix(edit.New, byteOrderMark), edit.All}
		}
		found, err := doc.splices(edit)
		if err != nil && len(edits) > 1 {
			err = fmt.Errorf("edits[%d]: %w", i, err)
		}
		if err != nil {
			failures = append(failures, err)
			if len(failures) == maxPlacesNamed {
				break
			}
		}
		for _, s := range found {
			splices = append(splices, splice{start: s.start + mark, end: s.end + mark, text: s.text, edit: i})
		}
	}
	if len(failures) > 0 {
		if len(edits) > 1 {
			failures = append(failures, errors.New("none of the edits was made"))
		}
		return Change{}, errors.Join(failures...)
	}
	return join(content, splices)
}

func join(content string, splices []splice) (Change, error) {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var after strings.Builder
	after.Grow(len(content))
	done := 0
	for i, s := range splices {
		if s.start < done {
			return Change{}, fmt.Errorf("edits[%d] and edits[%d] overlap; make them one edit",
				splices[i-1].edit, s.edit)
		}
		after.WriteString(content[done:s.start])
		after.WriteString(s.text)
		done = s.end
	}
	after.WriteString(content[done:])
	if after.String() == content {
		return Change{}, errors.New("nothing would change: newText is what the file has already, line endings aside")
	}
	return Change{Before: content, After: after.String(), splices: splices}, nil
}

type document struct {
	text   string
	isUTF8 bool
	exact  view
	loose  func() view
}

func (d *document) splices(edit Edit) ([]splice, error) {
	// Both were copied from a CRLF file up to the middle of a line ending.
	if strings.HasSuffix(edit.Old, "\r") && strings.HasSuffix(edit.New, "\r") {
		edit = Edit{edit.Old[:len(edit.Old)-1], edit.New[:len(edit.New)-1], edit.All}
	}
	if edit.Old == "" {
		return nil, errors.New("oldText is empty; to insert, put a neighbouring line in both oldText and newText")
	}
	edit = Edit{exactView(edit.Old).text, exactView(edit.New).text, edit.All}
	places, err := d.locate(edit)
	if err != nil {
		return nil, err
	}
	for i, s := range places {
		// In GBK, Big5 and Shift JIS, the second byte of a character can be an ASCII letter.
		if !d.isUTF8 && s.start > 0 && d.text[s.start-1] >= utf8.RuneSelf && d.text[s.start] >= '@' {
			return nil, errors.New(
				"the file is not UTF-8, and oldText may begin inside a character; begin it earlier in the line",
			)
		}
		places[i].text, err = d.rewrite(s, edit)
		if err != nil {
			return nil, err
		}
	}
	return places, nil
}

func (d *document) locate(edit Edit) ([]splice, error) {
	find := func(v view, passage string) []splice { return v.find(passage, maxPlacesNamed+1) }
	if edit.All {
		find = view.findAll
	}
	places := find(d.exact, edit.Old)
	if len(places) == 0 {
		places = find(d.loose(), looseView(edit.Old).text)
	}
	switch {
	case len(places) == 0:
		return nil, errors.New("oldText is not in the file" + d.missingHint(edit))
	case len(places) > 1 && !edit.All:
		return nil, fmt.Errorf("oldText occurs more than once, at lines %s; add neighbouring text until it is unique, "+
			"or set replaceAll", d.lineList(places))
	}
	return places, nil
}

// missingHint also tells a model that repeats an edit that it has made it, or it would go on trying.
func (d *document) missingHint(edit Edit) string {
	hint := nearestHint(d.exact.text, edit.Old)
	if len(strings.TrimSpace(edit.New)) < minTellingText || strings.Contains(edit.Old, edit.New) {
		return hint
	}
	if places := d.exact.find(edit.New, 2); len(places) == 1 {
		return " (newText is, at line " + d.lineList(places) + ", so this edit may have been made already)" + hint
	}
	return hint
}

// rewrite returns the edit's new text. The lines that the edit only quotes keep the file's bytes for them, and new
// lines get the line ending in use there.
func (d *document) rewrite(place splice, edit Edit) (string, error) {
	// No view adds or drops a line break, so found and oldLines go line for line.
	found := strings.SplitAfter(d.text[place.start:place.end], "\n")
	oldLines, newLines := strings.Split(edit.Old, "\n"), strings.Split(edit.New, "\n")
	usual := ""
	if len(newLines) > 1 { // the search would be made for each of many places in one long line
		usual = lineEndingAt(d.text, place.start)
	}
	var text strings.Builder
	// put writes a line with the ending of the found line that it stands for.
	put := func(line string, oldIndex, newIndex int) {
		text.WriteString(line)
		if newIndex < len(newLines)-1 {
			_, ending := cutEnding(found[min(oldIndex, len(found)-1)])
			text.WriteString(cmp.Or(ending, usual))
		}
	}
	oldIndex, newIndex := 0, 0
	for _, h := range append(compare(oldLines, newLines), hunk{oldStart: len(oldLines), newStart: len(newLines)}) {
		for ; oldIndex < h.oldStart; oldIndex, newIndex = oldIndex+1, newIndex+1 {
			line, _ := cutEnding(found[oldIndex])
			put(line, oldIndex, newIndex)
		}
		for i, line := range newLines[h.newStart:][:h.added] {
			if !d.isUTF8 && len(line) != utf8.RuneCountInString(line) {
				return "", errors.New("the file is not UTF-8, so the text that changes must be ASCII; " +
					"keep other characters out of the edit, or convert the file with iconv in bash")
			}
			put(line, oldIndex+min(i, max(h.removed-1, 0)), newIndex+i)
		}
		oldIndex, newIndex = oldIndex+h.removed, newIndex+h.added
	}
	return text.String(), nil
}

func (d *document) lineList(places []splice) string {
	var numbers []string
	for _, place := range places[:min(len(places), maxPlacesNamed)] {
		numbers = append(numbers, strconv.Itoa(1+strings.Count(d.text[:place.start], "\n")))
	}
	if len(places) > maxPlacesNamed {
		numbers = append(numbers, "and more")
	}
	return strings.Join(numbers, ", ")
}

// lineEndingAt returns the ending of the line at an offset, or of the one before if that line has none.
func lineEndingAt(text string, offset int) string {
	end := strings.IndexByte(text[offset:], '\n') + offset
	if end < offset {
		end = strings.LastIndexByte(text, '\n')
	}
	_, ending := cutEnding(text[:end+1])
	return cmp.Or(ending, "\n")
}

func cutEnding(line string) (text, ending string) {
	text, ended := strings.CutSuffix(line, "\n")
	if ended {
		text = strings.TrimSuffix(text, "\r")
	}
	return text, line[len(text):]
}
