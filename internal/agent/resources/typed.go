package resources

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
)

// typedFile is a file as it was typed. before ends with the opening ---, and each line of head has its own line end.
type typedFile struct {
	before      string
	head        []string
	fence, body string
	newline     string
}

func splitTyped(text string) (file typedFile, found bool) {
	for text != "" {
		line := firstLine(text)
		text = text[len(line):]
		switch {
		case file.newline == "":
			file.before += line
			if strings.TrimSpace(line) == "---" {
				file.newline = line[len(strings.TrimRight(line, "\r\n")):]
			}
		case strings.TrimRight(line, " \t\r\n") == "---":
			file.fence, file.body = line, text
			return file, true
		default:
			file.head = append(file.head, line)
		}
	}
	return file, false
}

// firstLine includes the line's end, of any kind.
func firstLine(text string) string {
	end := strings.IndexAny(text, "\r\n")
	if end < 0 {
		return text
	}
	if strings.HasPrefix(text[end:], "\r\n") {
		end++
	}
	return text[:end+1]
}

// set gives a key a value, or removes it for "". The comments of the old value stay.
func (f *typedFile) set(key, value string) {
	startsField := func(line string) bool { return strings.IndexAny(line, " \t\r\n-#") != 0 }
	found := false
	for start := range slices.Backward(f.head) {
		if !startsField(f.head[start]) || keyOf(f.head[start]) != strings.ToLower(key) {
			continue
		}
		end := start + 1
		for next := end; next < len(f.head) && !startsField(f.head[next]); next++ {
			if line := strings.TrimSpace(f.head[next]); line != "" && line[0] != '#' {
				end = next + 1
			}
		}
		lines := commentsIn(strings.Join(f.head[start:end], ""))
		if spelling, _, _ := strings.Cut(f.head[start], ":"); value != "" && len(lines) > 0 {
			lines[0] = spelling + ": " + value + " " + lines[0]
		} else if value != "" {
			lines = []string{spelling + ": " + value}
		}
		for i := range lines {
			lines[i] += f.newline
		}
		f.head, found = slices.Replace(f.head, start, end, lines...), true
	}
	if !found && value != "" {
		f.head = append(f.head, key+": "+value+f.newline)
	}
}

func commentsIn(field string) (comments []string) {
	var gather func(*yaml.Node)
	gather = func(node *yaml.Node) {
		comments = append(comments, node.HeadComment, node.LineComment)
		for _, child := range node.Content {
			gather(child)
		}
		comments = append(comments, node.FootComment)
	}
	var root yaml.Node
	_ = yaml.Unmarshal([]byte(prose(field)), &root) // what is not YAML is all value
	gather(&root)
	return strings.FieldsFunc(strings.Join(comments, "\n"), func(r rune) bool { return r == '\n' })
}

// setBody keeps the blank lines round the old body.
func (f *typedFile) setBody(body string) {
	body = strings.ReplaceAll(body, "\n", f.newline)
	if old := strings.TrimSpace(f.body); old != "" {
		f.body = strings.Replace(f.body, old, body, 1)
		return
	}
	if !strings.HasSuffix(f.fence, f.newline[len(f.newline)-1:]) {
		f.fence += f.newline
	}
	f.body = cmp.Or(f.body, f.newline) + body + f.newline
}

func (f *typedFile) String() string { return f.before + strings.Join(f.head, "") + f.fence + f.body }

// yamlLine writes text as a value on one line, and leaves "" as it is.
func yamlLine(text string) string {
	if text == "" {
		return ""
	}
	encoded, _ := yaml.Marshal(text) // no string fails
	if line := strings.TrimSuffix(string(encoded), "\n"); !strings.ContainsAny(line, "\n\u2028\u2029") {
		return line
	}
	return strconv.Quote(text) // YAML has all of Go's escapes
}

// sameText takes a byte that is not UTF-8 for the character that a client was sent in its place.
func sameText(a, b string) bool { return a == b || string([]rune(a)) == string([]rune(b)) }

func encodeLike(original []byte, text string) ([]byte, error) {
	switch {
	case bytes.HasPrefix(original, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	case bytes.HasPrefix(original, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	case bytes.HasPrefix(original, []byte("\ufeff")):
		return []byte("\ufeff" + text), nil
	}
	return []byte(text), nil
}
