package tools

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/buffers"
	"archimedes/internal/sys/jsonx"
)

func TestWhatOnlyLooksAtAFileSeesItsUnsavedContent(t *testing.T) {
	d := newFixture(t, map[string]string{"open.txt": "saved\n", "closed.txt": "saved\n"})
	require.NoError(t, os.Link(d.path("open.txt"), d.path("linked.txt")))
	typed := strings.Repeat("filler\n", headBytes/4) + "typed\n"
	d.Unsaved = func(context.Context) buffers.Unsaved {
		return buffers.Unsaved{}.With(d.path("linked.txt"), []byte(typed))
	}
	assert.Equal(t, "typed\n", d.ok("read", args{"path": "open.txt", "offset": headBytes/4 + 1}))
	assert.Equal(t, "saved\n", d.ok("read", args{"path": "closed.txt"}))
	assert.Contains(t, d.ok("grep", args{"pattern": "typed"}), "open.txt:262145: typed")
	assert.NotContains(t, d.ok("grep", args{"pattern": "saved"}), "open.txt")

	edit := args{"path": "open.txt", "edits": []args{{"oldText": "typed", "newText": "edited"}}}
	preview, err := d.tool("edit").Preview(t.Context(), jsonx.MustMarshal(edit))
	require.NoError(t, err)
	assert.Contains(t, preview, "edited")
	assert.Equal(t, "saved\n", d.load("open.txt"))
}
