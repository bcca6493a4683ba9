// Package secret knows the values that must not reach a model or a session, and masks them in text.
package secret

import (
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	maskStart = "[hidden secret: "
	maskEnd   = "]"
	// shortest is the length below which a value turns up in ordinary text.
	shortest = 8
)

// Set only grows, since a key that has been replaced may still work. It is safe for concurrent use. The zero value is
// ready, and a nil Set masks nothing.
type Set struct {
	mu sync.Mutex
	// known is replaced, never changed. A value comes before any that it may hold.
	known []entry
	// sources are those that a mask may show.
	sources map[string]bool
	loaders map[string]loader
	// parent is the set whose With made this one.
	parent *Set
}

type entry struct {
	value, mask string
	// encoded says that the value is made from that of another entry.
	encoded bool
}

// Add learns of secrets. source is one word, which their mask shows. Without values, it is one whose masks
// an earlier process may have made.
func (s *Set) Add(source string, values ...string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sources == nil {
		s.sources = map[string]bool{}
	}
	s.sources[source] = true
	for _, value := range values {
		value = withoutScheme(strings.TrimSpace(value))
		if value == "" || slices.ContainsFunc(s.known, func(e entry) bool { return e.value == value }) ||
			isStandIn(value) {
			continue
		}
		s.known = longestFirst(slices.Concat(s.known, entriesFor(source, value)))
	}
}

// AddNamed takes a variable or a header for a secret if its name says so, and else only the password in a URL.
func (s *Set) AddNamed(source, name, value string) {
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		password, _ := address.User.Password()
		s.Add(source, password)
		for name, values := range address.Query() {
			if IsName(name) {
				s.Add(source, values...)
			}
		}
		return
	}
	if !IsName(name) || describesSecret(name) || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/") {
		return
	}
	if _, err := os.Stat(value); err != nil { // the path of a key's file is no secret
		s.Add(source, value)
	}
}

// IsName reports whether a variable or a header is named as those that hold a secret are.
func IsName(name string) bool {
	endings := []string{"key", "token", "secret", "password", "pass", "auth", "authorization", "credentials", "cookie"}
	return slices.ContainsFunc(words(name), func(word string) bool {
		return word == "pat" || slices.ContainsFunc(endings, func(ending string) bool {
			return strings.HasSuffix(word, ending)
		})
	})
}

// describesSecret knows an AUTH_TYPE, a TOKEN_FILE or a PROJECT_KEY, whose values ordinary text is full of.
func describesSecret(name string) bool {
	const (
		aspects = "type mode method scheme provider file path dir name user username email domain host scope scopes"
		labels  = "project space sort partition primary public"
	)
	all := words(name)
	last := len(all) - 1
	return last > 0 && (slices.Contains(strings.Fields(aspects), all[last]) ||
		all[last] == "key" && slices.Contains(strings.Fields(labels), all[last-1]))
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

func withoutScheme(value string) string {
	scheme, rest, _ := strings.Cut(value, " ")
	if slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		return strings.TrimSpace(rest)
	}
	return value
}

// isStandIn knows the "ollama" or "not-needed" of a server that wants no key. A mask for it would spoil ordinary text.
func isStandIn(value string) bool {
	const (
		longestWord = 12
		fillers     = "sk no not key api required needed used none dummy fake test local your here 1234 " +
			"lm studio lmstudio llama cpp ollama vllm server model placeholder token"
	)
	only := func(is func(rune) bool) bool { return strings.TrimFunc(value, is) == "" }
	if len(value) < shortest ||
		len(value) <= longestWord && (only(unicode.IsLower) || only(unicode.IsUpper) || only(unicode.IsDigit)) {
		return true
	}
	if strings.HasSuffix(value, "_API_KEY") { // a variable's name, with its $ forgotten
		return true
	}
	return !slices.ContainsFunc(words(value), func(word string) bool {
		return !slices.Contains(strings.Fields(fillers), word)
	})
}

func (s *Set) entries() []entry {
	if s == nil {
		return nil
	}
	for _, l := range s.currentLoaders() {
		l.loadQuietly()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parent != nil {
		return longestFirst(slices.Concat(s.known, s.parent.entries()))
	}
	return s.known
}

// Mask replaces each secret in the text. Text without one is not copied.
func (s *Set) Mask(text string) string {
	for _, e := range s.entries() {
		text = strings.ReplaceAll(text, e.value, e.mask)
	}
	return text
}

// MaskIn returns the first mask in the text, or "". Text that has the form of one, but names no source, is none.
func (s *Set) MaskIn(text string) string {
	if s == nil {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		_, rest, found := strings.Cut(text, maskStart)
		if !found {
			return ""
		}
		if source, _, closed := strings.Cut(rest, maskEnd); closed && s.sources[source] {
			return maskStart + source + maskEnd
		}
		text = rest
	}
}
