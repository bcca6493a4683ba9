package bedrock

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"archimedes/llm"
)

// claudeVersion finds 3 and 7 in claude-3-7-sonnet, 4 and 6 in claude-opus-4-6, and no minor version in a date.
var claudeVersion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`claude-(?:[a-z]+-)?(\d{1,2})(?:-(\d))?\b`)
})

// family tells whose model is behind an id, because Bedrock passes each maker's own fields on. It reads the name
// too, since the ARN of an application inference profile names no model.
type family struct {
	// names is the id and the name, in lower case and with "-" between words.
	names string
	// version is that of Claude, or 0.
	version float64
}

func familyOf(model *llm.Model) family {
	words := strings.FieldsFunc(model.ID+" "+model.Name, func(c rune) bool { return strings.ContainsRune(" _.:", c) })
	f := family{names: strings.ToLower(strings.Join(words, "-"))}
	if match := claudeVersion().FindStringSubmatch(f.names); match != nil {
		f.version, _ = strconv.ParseFloat(match[1]+"."+cmp.Or(match[2], "0"), 64)
	}
	return f
}

func (f family) is(word string) bool { return strings.Contains(f.names, word) }

func (f family) isClaudeFrom(version float64) bool { return f.version >= version }

// caches reports whether the model takes cache points. Others cache by themselves, or refuse them.
func (f family) caches() bool { return f.isClaudeFrom(3.7) || f.is("claude-3-5-haiku") }

// hasRichResults reports whether a tool's result may have a status and images.
func (f family) hasRichResults() bool { return f.is("claude") || f.is("nova") }
