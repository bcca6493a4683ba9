package permission

import (
	"context"
	"slices"

	"archimedes/tool"
)

// maxMaskedFiles bounds the cost of masking. The nearest files count.
const maxMaskedFiles = 32

// withhold has the secrets that a program may come to read, but may not show the model unasked.
// A line that names such a file to print it has been asked about.
func (g *gate) withhold(_ context.Context, line string) []string {
	now := g.rules()
	return now.withheld(line, g.placesIn(g.env(), now), &g.secrets)
}

func (s policyState) withheld(line string, where *places, known *secretFiles) (texts []string) {
	if !s.asks() {
		return nil
	}
	files := s.secretsFor(line, where, known)
	if len(files) == 0 {
		return nil
	}
	named := secretsShown(tool.Call{Name: "bash"}, line, where)
	for _, file := range files[:min(len(files), maxMaskedFiles)] {
		if !reads(named, file) {
			texts = append(texts, known.redact(file).forms...)
		}
	}
	return texts
}

func reads(concerns []concern, file string) bool {
	return slices.ContainsFunc(concerns, func(c concern) bool { return c.read == file })
}
