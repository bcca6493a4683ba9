package jsonx

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Shorten returns a value of at most limit bytes and of the same shape, by cutting its longest strings.
// If that is not enough, it returns an empty object.
func Shorten(value Value, limit int) Value {
	const shortest = 64
	for longest := limit / 4; len(value) > limit; longest /= 4 {
		if longest < shortest {
			return Value("{}")
		}
		value = cutStrings(value, longest)
	}
	return value
}

func cutStrings(value Value, longest int) Value {
	var out bytes.Buffer
	dec, enc := jsontext.NewDecoder(bytes.NewBuffer(value), Options), jsontext.NewEncoder(&out, Options)
	for {
		token, err := dec.ReadToken()
		if err == nil && token.Kind() == '"' {
			if text := token.String(); len(text) > longest {
				token = jsontext.String(strings.ToValidUTF8(text[:longest], "") + "…")
			}
		}
		if err != nil || enc.WriteToken(token) != nil {
			return Value("{}")
		}
		if dec.StackDepth() == 0 {
			return bytes.TrimSpace(out.Bytes())
		}
	}
}
