// Package secrets keeps the keys in a JSON file from a page that edits it. The page gets a mark in place of each, and
// a mark that comes back stands for the key again.
package secrets

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"archimedes/internal/sys/i18n"
)

const markStart = "[hidden:"

// The expressions are compiled on first use, to spare the program's start.
type expressions struct{ token, mark, name, flag, reference, inside, proxy *regexp.Regexp }

var compiled = sync.OnceValue(func() expressions {
	const names = `(?:key|secret|token|password|passwd|credentials?|authorization|signature|cookie)`
	return expressions{
		// A string may lack its closing quote, and a value its quotes, since a broken file is shown too.
		token: regexp.MustCompile(`"(?:[^"\\\r\n]|\\.)*"?|//.*|/\*(?s:.*?)\*/|[{}\[\],:]|` +
			`[^\s{}\[\],:"](?:[^\s{}\[\],:"]|://[^\s",}\]]*)*`),
		mark: regexp.MustCompile(`"?\[hidden:[0-9a-f]{10}\]"?`),
		name: regexp.MustCompile(`(?i)` + names + `$`),
		flag: regexp.MustCompile(`(?i)^"--?[\w-]*` + names + `"$`),
		reference: regexp.MustCompile(
			`^"(?:!.*|(?:(?:Bearer|Basic|Token) )?(?:\$[A-Z_][A-Z0-9_]*|\$\{(?:env:)?\w+\}))"$`),
		// The user of an address, NAME_KEY=value in a query or a command line, and a header.
		inside: regexp.MustCompile(`(?i):(?:\\?/){2}([^\s"/]+)@|` +
			names + `(?:=(?:\\"|')?|(?:\\")?: *(?:\\")?(?:(?:bearer|basic) )?)` +
			`((?:[^\s"'&;\\$]|\\/)(?:[^\s"'&;\\]|\\/)*)`),
		proxy: regexp.MustCompile(`^"?(?:\w+:(?:\\?/){2})?(.+)@`),
	}
})

// Masker makes marks that say nothing of their keys, and that hold for as long as it lives.
type Masker struct{ salt string }

// NewMasker returns one whose marks no other has.
func NewMasker() Masker { return Masker{rand.Text()} }

// Hide returns JSON, which may have comments and mistakes, without its keys.
// References such as $NAME and !command stay.
func (m Masker) Hide(text []byte) []byte {
	h := hider{Masker: m, found: map[string]string{}}
	return []byte(h.hide(string(text)))
}

// Restore puts the keys of stored back into text. It refuses a mark that has been moved to where its key would show.
func (m Masker) Restore(text, stored []byte) ([]byte, error) {
	known := hider{Masker: m, found: map[string]string{}}
	known.hide(string(stored))
	var used []string
	restored := compiled().mark.ReplaceAllStringFunc(string(text), func(quoted string) string {
		for _, mark := range []string{quoted, strings.Trim(quoted, `"`)} {
			if key, ok := known.found[mark]; ok {
				used = append(used, strings.Trim(mark, `"`))
				return strings.Replace(quoted, mark, key, 1)
			}
		}
		return quoted
	})
	if strings.Count(restored, markStart) > strings.Count(string(stored), markStart) {
		return nil, i18n.NewError("a hidden value has been altered, or is no longer in the file: type it again in full")
	}
	again := hider{Masker: m, found: map[string]string{}, count: map[string]int{}}
	again.hide(restored)
	for _, mark := range used {
		again.count[mark]--
		if again.count[mark] < 0 {
			return nil, i18n.NewError("a hidden value cannot move to a field that is shown: type it again in full")
		}
	}
	return []byte(restored), nil
}

// HasMark reports whether a text stands for any key.
func HasMark(text []byte) bool { return compiled().mark.Match(text) }

type hider struct {
	Masker
	// found has what each mark stands for. One for a whole value has quotes, and stands for the value's too.
	found map[string]string
	// count, unless it is nil, says how often each mark is used.
	count map[string]int
}

// level is an open object or list, with the name or the element that was read last.
type level struct {
	list, inValue bool
	last          string
}

func (h hider) hide(text string) string {
	open := []level{{}}
	return compiled().token.ReplaceAllStringFunc(text, func(token string) string {
		top := &open[len(open)-1]
		switch {
		case token == "{" || token == "[":
			open = append(open, level{list: token == "["})
		case token == "}" || token == "]":
			open = open[:max(1, len(open)-1)]
			open[len(open)-1].inValue = false
		case token == ":" || token == ",":
			top.inValue = token == ":"
		case strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*"):
			return h.inComment(token)
		case top.list || top.inValue:
			shown := h.value(token, open)
			top.inValue = false
			if top.list {
				top.last = token
			}
			return shown
		default:
			top.last = strings.ToLower(strings.Trim(token, `"'`))
			return h.inside(token, compiled().inside)
		}
		return token
	})
}

// inComment looks for the members of a line that has been commented out.
func (h hider) inComment(comment string) string {
	const most = 3 // of comments within comments, past which the work would grow with their square
	body := strings.TrimLeft(comment, "/*")
	if strings.Count(body, "//")+strings.Count(body, "/*") > most {
		return h.inside(comment, compiled().inside)
	}
	return comment[:len(comment)-len(body)] + h.hide(body)
}

func (h hider) value(token string, open []level) string {
	x, top, parent := compiled(), open[len(open)-1], open[max(0, len(open)-2)].last
	expands := parent == "env" || parent == "headers" ||
		!top.list && (top.last == "apikey" || parent == "oauth" && x.name.MatchString(top.last))
	named := !top.list && x.name.MatchString(top.last) && parent != "toolexposure"
	switch {
	case token == `""` || token == "null" || token == "true" || token == "false":
		return token
	case (expands || top.list) && x.reference.MatchString(token):
	case expands || named || top.list && x.flag.MatchString(top.last) && !strings.HasPrefix(token, `"-`):
		return h.mark(token, `"`)
	case top.last == "httpproxy":
		return h.inside(token, x.proxy)
	}
	return h.inside(token, x.inside)
}

// inside hides the groups of an expression.
func (h hider) inside(text string, expression *regexp.Regexp) string {
	var shown strings.Builder
	done := 0
	for _, match := range expression.FindAllStringSubmatchIndex(text, -1) {
		for group := 2; group < len(match); group += 2 {
			if start, end := match[group], match[group+1]; start >= 0 {
				shown.WriteString(text[done:start] + h.mark(text[start:end], ""))
				done = end
			}
		}
	}
	return shown.String() + text[done:]
}

func (h hider) mark(key, quote string) string {
	sum := hmac.New(sha256.New, []byte(h.salt+quote))
	sum.Write([]byte(key))
	mark := fmt.Sprintf("%s%x]", markStart, sum.Sum(nil)[:5])
	h.found[quote+mark+quote] = key
	if h.count != nil {
		h.count[mark]++
	}
	return quote + mark + quote
}
