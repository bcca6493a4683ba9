package textedit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestAFollowUpHoldsAllThatChanged(t *testing.T) {
	lines := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "", "+", "@@ -1,1 +1,1 @@", " é"}))
	rapid.Check(t, func(t *rapid.T) {
		before, after := lines.Draw(t, "before"), lines.Draw(t, "after")
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		text := func(lines []string) string { return strings.Join(append(lines[:len(lines):len(lines)], ""), ending) }
		assert.Equal(t, text(after), text(ApplyFollowUp(before, FollowUp("f", text(before), text(after)))))
	})
}

func FuzzApplyFollowUp(f *testing.F) {
	f.Add("f:\n@@ -1,9223372036854775807 +2,1 @@\n+x")
	f.Add("f:\n@@ -1,-1 +0,0 @@")
	f.Fuzz(func(t *testing.T, note string) {
		known := []string{"a", "b"}
		for _, line := range ApplyFollowUp(known, followUpStart+note) {
			assert.Contains(t, "a b "+note, line, "the model was never shown it")
		}
		assert.Equal(t, []string{"a", "b"}, known)
	})
}
