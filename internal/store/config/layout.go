package config

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

// layout is an object or a list as a person reads it. The parser gives a comment at the end of a line to whatever
// follows; here it belongs to the item on that line, and so moves with it.
type layout struct {
	newline string
	// opening is the comments on the line of the opening bracket, and closing the gap before the other.
	opening, closing hujson.Extra
	items            []item
}

// item is an element of a list or, with a name, a member of an object.
type item struct {
	// above is the gap before it, and beside the comments that end its line.
	above, beside hujson.Extra
	name, value   hujson.Value
	wasLast       bool
}

func (d *Document) layoutOf(container hujson.ValueTrimmed) *layout {
	l := &layout{newline: d.newline}
	switch c := container.(type) {
	case *hujson.Object:
		l.closing = c.AfterExtra
		for _, member := range c.Members {
			l.items = append(l.items, item{above: member.Name.BeforeExtra, name: member.Name, value: member.Value})
		}
	case *hujson.Array:
		l.closing = c.AfterExtra
		for _, element := range c.Elements {
			above := element.BeforeExtra
			element.BeforeExtra = nil
			l.items = append(l.items, item{above: above, value: element})
		}
	}
	beside := &l.opening
	for i := range l.items {
		it := &l.items[i]
		*beside, it.above = cutLine(it.above)
		it.wasLast = i == len(l.items)-1
		beside = &it.beside
	}
	if bytes.Contains(l.closing, []byte("\n")) {
		*beside, l.closing = cutLine(l.closing)
	} else {
		end := len(bytes.TrimRight(l.closing, whiteSpace))
		*beside, l.closing = l.closing[:end], l.closing[end:]
	}
	return l
}

// storeIn is the reverse of layoutOf.
func (l *layout) storeIn(container hujson.ValueTrimmed) {
	var members []hujson.ObjectMember
	var elements []hujson.Value
	beside := l.opening
	for i, it := range l.items {
		if i == len(l.items)-1 && !it.wasLast {
			// Anything after the last value makes the library write a trailing comma, which Pi's parser refuses.
			it.beside, it.value.AfterExtra = l.join(it.value.AfterExtra, it.beside), nil
		}
		element := it.value
		element.BeforeExtra = l.join(beside, it.above)
		it.name.BeforeExtra = element.BeforeExtra
		elements = append(elements, element)
		members = append(members, hujson.ObjectMember{Name: it.name, Value: it.value})
		beside = it.beside
	}
	switch c := container.(type) {
	case *hujson.Object:
		c.Members, c.AfterExtra = members, l.join(beside, l.closing)
	case *hujson.Array:
		c.Elements, c.AfterExtra = elements, l.join(beside, l.closing)
	}
}

// remove leaves an item's comments, and those that were inside it, where it stood.
func (l *layout) remove(at int, inside [][]byte) {
	gone := l.items[at]
	l.items = slices.Delete(l.items, at, at+1)
	left := l.addComments(gone.above, slices.Concat(inside, commentsIn(gone.value.AfterExtra, gone.beside)))
	if at < len(l.items) {
		l.items[at].above = l.join(left, l.items[at].above)
	} else {
		l.closing = l.join(left, l.closing)
	}
}

// append adds an item on a line of its own, after any comment that ends the container.
func (l *layout) append(it item, indent, outer string) {
	it.above = l.join(l.closing, hujson.Extra(l.newline+indent))
	l.items = append(l.items, it)
	l.closing = hujson.Extra(l.newline + outer)
}

// addComments puts comments at the end of a gap, each on its own line if the gap ends one.
func (l *layout) addComments(gap hujson.Extra, comments [][]byte) hujson.Extra {
	endsLine, lineEnd := bytes.Contains(gap, []byte("\n")), l.newline+indentAfter(gap, "")
	for _, comment := range comments {
		if endsLine || bytes.HasPrefix(comment, []byte("//")) {
			gap = slices.Concat(gap, comment, []byte(lineEnd))
		} else {
			gap = slices.Concat(gap, comment, []byte(" "))
		}
	}
	return gap
}

// join puts the comments of one gap in front of another gap.
func (l *layout) join(first, following hujson.Extra) hujson.Extra {
	comments := bytes.TrimRight(first, whiteSpace)
	if len(comments) == 0 {
		return following
	}
	endsLine := bytes.Contains(first[len(comments):], []byte("\n"))
	if endsLine && !bytes.HasPrefix(bytes.TrimLeft(following, " \t\r"), []byte("\n")) {
		return slices.Concat(comments, []byte(l.newline), following)
	}
	return slices.Concat(comments, following)
}

// cutLine splits off the comments on a gap's first line, if it ends that line.
func cutLine(gap hujson.Extra) (comments, rest hujson.Extra) {
	end := 0
	for {
		start, next := nextComment(gap, end)
		if bytes.Contains(gap[end:start], []byte("\n")) {
			return slices.Concat(gap[:end], []byte("\n")), gap[end:]
		} else if start == next {
			return nil, gap
		}
		end = next
	}
}

// nextComment finds one in a gap, without the white space that ends it. Where there is none, both are the gap's end.
func nextComment(gap hujson.Extra, from int) (start, end int) {
	rest := bytes.TrimLeft(gap[from:], whiteSpace)
	start = len(gap) - len(rest)
	if body, isBlock := bytes.CutPrefix(rest, []byte("/*")); isBlock {
		return start, start + bytes.Index(body, []byte("*/")) + len("/**/")
	}
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return start, start + len(bytes.TrimRight(line, whiteSpace))
}

func commentsIn(gaps ...hujson.Extra) (comments [][]byte) {
	for _, gap := range gaps {
		for start, end := nextComment(gap, 0); start < end; start, end = nextComment(gap, end) {
			comments = append(comments, gap[start:end])
		}
	}
	return comments
}

// commentsInside returns those between a value's brackets, at any depth.
func commentsInside(value hujson.ValueTrimmed) (comments [][]byte) {
	add := func(v hujson.Value) {
		comments = append(comments, commentsIn(v.BeforeExtra)...)
		comments = append(comments, commentsInside(v.Value)...)
		comments = append(comments, commentsIn(v.AfterExtra)...)
	}
	switch c := value.(type) {
	case *hujson.Object:
		for _, member := range c.Members {
			add(member.Name)
			add(member.Value)
		}
		return append(comments, commentsIn(c.AfterExtra)...)
	case *hujson.Array:
		for _, element := range c.Elements {
			add(element)
		}
		return append(comments, commentsIn(c.AfterExtra)...)
	}
	return nil
}

// comments returns those from the item's name to the end of its value.
func (it item) comments() [][]byte {
	return append(commentsIn(it.name.AfterExtra, it.value.BeforeExtra), commentsInside(it.value.Value)...)
}

// indentAfter returns the indentation with which a gap ends, or the fallback if it ends no line.
func indentAfter(gap hujson.Extra, fallback string) string {
	at := bytes.LastIndexByte(gap, '\n')
	if at < 0 || len(bytes.Trim(gap[at+1:], " \t")) > 0 {
		return fallback
	}
	return string(gap[at+1:])
}
