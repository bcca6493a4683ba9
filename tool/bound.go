package tool

import (
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// The most that a result holds, whichever tool made it. Tools cut far earlier, each in the way that suits it.
const (
	maxTextBytes   = 1 << 20
	maxDetailBytes = 1 << 20
)

// Bounded returns the result cut to what a session, a client and a model can take.
func (r Result) Bounded() Result {
	r.Details = jsonx.Shorten(r.Details, maxDetailBytes)
	room := maxTextBytes
	for i, block := range r.Content {
		room -= len(block.Text)
		if room < 0 {
			kept := strings.ToValidUTF8(block.Text[:len(block.Text)+room], "")
			note := fmt.Sprintf("\n\n[The result is cut here, at the limit of %d MB.]", maxTextBytes>>20)
			r.Content = slices.Concat(r.Content[:i], llm.Content{llm.Text(kept + note)},
				r.Content[i:].Of(llm.BlockImage))
			break
		}
	}
	return r
}
