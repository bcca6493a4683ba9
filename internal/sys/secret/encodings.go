package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// entriesFor masks a value as it is, and as programs print it in a log, a URL or a header.
func entriesFor(source, value string) []entry {
	mask := maskStart + source + maskEnd
	lineEnd := value[len(strings.TrimRight(value, "\n")):]
	entries := []entry{{value: value, mask: mask + lineEnd}}
	if len(value) < shortest {
		return entries
	}
	encodings := append(inBase64(value),
		inJSON(value), url.QueryEscape(value), url.PathEscape(value), hex.EncodeToString([]byte(value)))
	for _, encoded := range encodings {
		if !slices.ContainsFunc(entries, func(e entry) bool { return e.value == encoded }) {
			entries = append(entries, entry{value: encoded, mask: mask, encoded: true})
		}
	}
	return entries
}

// inBase64 returns the characters that depend on the value alone, for each place in a group of three bytes at which it
// may start. So it is found after a user's name too.
func inBase64(value string) (encodings []string) {
	const byteBits, characterBits = 8, 6
	for before := range 3 {
		all := base64.StdEncoding.EncodeToString(append(make([]byte, before), value...))
		first := (before*byteBits + characterBits - 1) / characterBits
		encodings = append(encodings, all[first:(before+len(value))*byteBits/characterBits])
	}
	return encodings
}

func inJSON(value string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a string always can be
	return quoted.String()[1 : quoted.Len()-len("\"\n")]
}
