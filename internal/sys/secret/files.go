package secret

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// IsFile reports whether a file with that name and content is of the kinds that InFile is for.
func IsFile(name string, content []byte) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") ||
		bytes.Contains(content, []byte("PRIVATE KEY-----"))
}

// InFile returns the forms in which a program may print the secrets of a .env file or of a private key. Those that
// public has too, such as the text of an example file, are none.
func InFile(text, public string) (forms []string) {
	text = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"))
	privateKey := regexp.MustCompile(`PRIVATE KEY-----\n([^-]+)\n-----END`)
	for _, key := range privateKey.FindAllStringSubmatch(text, -1) {
		for _, lineStart := range []string{"\n", "\n+", "\n-"} { // also in a diff
			forms = append(forms, strings.ReplaceAll(key[1], "\n", lineStart))
		}
	}
	variables := privateKey.ReplaceAllString(text, "")
	if strings.Contains(variables, "=") {
		forms = append(forms, text+"\n") // a setting that ends no line is apt to be a part of something else
	}
	for line := range strings.Lines(variables) {
		forms = append(forms, inVariable(strings.TrimSpace(line))...)
	}
	return slices.DeleteFunc(forms, func(form string) bool { return strings.Contains(public, strings.TrimSpace(form)) })
}

// inVariable takes a line that is commented out too, since such keys often still work.
func inVariable(line string) (forms []string) {
	line = strings.TrimPrefix(strings.TrimLeft(line, "# "), "export ")
	name, value, _ := strings.Cut(line, "=")
	name, value = strings.TrimSpace(name), unquote(strings.TrimSpace(value))
	if value == "" || strings.HasPrefix(value, "$") || strings.Contains(name, " ") {
		return nil
	}
	var found Set
	found.AddNamed("", name, value)
	if looksRandom(value) || found.known == nil && (variables{}).isSecret(name, value) {
		found.Add("", value)
	}
	for _, e := range found.known {
		if !e.encoded {
			forms = append(forms, e.value)
		}
	}
	if forms == nil && IsName(name) && !describesSecret(name) {
		return []string{line} // the value alone is too ordinary to be masked
	}
	return forms
}

func unquote(value string) string {
	if value != "" && strings.ContainsAny(value[:1], "\"'`") {
		inside, _, _ := strings.Cut(value[1:], value[:1])
		return inside
	}
	value, _, _ = strings.Cut(value, " #")
	return strings.TrimSpace(value)
}

// dashedToken knows the base64 of URLs by a long word that changes case and has digits throughout.
var dashedToken = compileLater(`(?:[\w-]*?(?:[a-z][A-Z]+\d|[A-Z][a-z]?\d[a-zA-Z]|\d[a-z]+[A-Z])){4}`)

// looksRandom knows a token by a long run of letters and digits.
func looksRandom(value string) bool {
	const shortestRun = 16
	return dashedToken().MatchString(value) || slices.ContainsFunc(words(value), func(word string) bool {
		return len(word) >= shortestRun && strings.ContainsFunc(word, unicode.IsDigit) &&
			strings.ContainsFunc(word, unicode.IsLetter)
	})
}
