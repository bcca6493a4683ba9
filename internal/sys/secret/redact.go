package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const withheldLine = "# withheld: "

var (
	// entryPattern matches a variable, whose value may span lines if it is quoted or continued, or else one line.
	entryPattern = compileLater(`(?m)^\x{feff}?[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*` +
		`((?:"(?:\\(?s:.)|[^"\\])*"|'[^']*'|` + "`[^`]*`" + `)?(?:.*\\\r?\n)*.*)$|^.+$`)
	// publicName knows what is made to be sent to browsers.
	publicName = compileLater(
		`^((NEXT|NUXT|EXPO)_PUBLIC|VITE|REACT_APP|GATSBY)_|(PUBLIC|PUBLISHABLE|ANON)_?(KEY|TOKEN)$`)
)

func compileLater(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Redact returns the text of a .env file or of a private key without its secrets. A variable is left out, since a
// program would store or upload a wrong value as readily as the right one. These stay: what public has too, what is
// made to be sent to browsers, and the passwords of databases on this machine, which tests need.
func Redact(text, public string) string {
	if strings.HasPrefix(text, "\xff\xfe") { // UTF-16, as PowerShell saves it
		narrow := strings.ReplaceAll(text[2:], "\x00", "")
		if redacted := Redact(narrow, public); redacted != narrow {
			return redacted
		}
		return text
	}
	entries := entryPattern().FindAllStringSubmatch(text, -1)
	all := variables{}
	for _, entry := range entries {
		all[strings.ToUpper(entry[1])] = valueOf(entry)
	}
	withheld := func(string) string { return "" } // a loader such as export $(cat .env) would trip over a comment
	if strings.Contains("\n"+text, "\n#") {
		withheld = func(name string) string { return withheldLine + name }
	}
	var redacted strings.Builder
	rest, inKey, inCertificate := text, false, false
	for _, entry := range entries {
		whole, name := entry[0], entry[1]
		var gap string
		gap, rest, _ = strings.Cut(rest, whole)
		redacted.WriteString(gap)
		isOfKey := inKey
		if strings.Contains(whole, "PRIVATE KEY") && strings.Contains(whole, "-----") {
			isOfKey, inKey = true, !strings.Contains(whole, "-----END") && strings.Contains(rest, "-----END")
		}
		if strings.HasPrefix(whole, "-----") {
			inCertificate = strings.HasPrefix(whole, "-----BEGIN")
		}
		switch {
		case isOfKey && !strings.Contains(whole, "PRIVATE KEY"):
		case isOfKey:
			redacted.WriteString(withheld(name))
		case inCertificate:
			redacted.WriteString(whole)
		default:
			redacted.WriteString(cmp.Or(all.harmlessPart(entry, public), withheld(name)))
		}
	}
	return redacted.String() + rest
}

// harmlessPart returns all of an entry, all but its comment, or nothing.
func (v variables) harmlessPart(entry []string, public string) string {
	whole, name, value := entry[0], entry[1], valueOf(entry)
	if strings.HasPrefix(whole, withheldLine) || strings.Contains(public, strings.TrimSpace(whole)) {
		return whole
	}
	if name != "" && !isPublic(name, value, public) && v.isSecret(name, value) {
		return ""
	}
	// Beside the value is a comment, since old keys often still work, or what we cannot read.
	end := 0
	if name != "" {
		end = len(whole) - len(entry[2]) + strings.Index(entry[2], value) + len(value)
	}
	beside := whole[end:]
	if !v.holdsSecret(beside) {
		return whole
	}
	if before, _, isRemark := strings.Cut(beside, " #"); name != "" && isRemark && len(strings.TrimSpace(before)) <= 1 {
		return whole[:end] + before
	}
	return ""
}

func valueOf(entry []string) string {
	if value := strings.TrimSpace(entry[2]); !strings.HasPrefix(value, "# ") {
		return unquote(value)
	}
	return ""
}

func isPublic(name, value, public string) bool {
	name = strings.ToUpper(name)
	hasValue := func(entry []string) bool { return valueOf(entry) == value }
	return publicName().MatchString(name) || strings.HasPrefix(name, "PUBLIC_") && !strings.Contains(name, "SECRET") ||
		strings.Contains(public, value) && slices.ContainsFunc(entryPattern().FindAllStringSubmatch(public, -1), hasValue)
}
