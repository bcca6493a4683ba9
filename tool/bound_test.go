package tool

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func TestAHugeResultIsCutAndKeepsItsShape(t *testing.T) {
	huge := strings.Repeat("é\"", 1<<20)
	result := Result{
		Content: llm.Content{llm.Text("short"), llm.Text(huge), llm.Text(huge), llm.Image("image/png", "data")},
		Details: jsonx.MustMarshal(map[string]any{"list": []string{huge, huge, huge, huge, "short"}, "line": 7}),
	}.Bounded()
	assert.Less(t, len(result.Content.Text()), maxTextBytes+100)
	assert.True(t, strings.HasSuffix(result.Content.Text(), "limit of 1 MB.]"))
	assert.Len(t, result.Content.Of(llm.BlockImage), 1)

	var details struct {
		List []string `json:"list"`
		Line int      `json:"line"`
	}
	require.NoError(t, jsonx.Unmarshal(result.Details, &details))
	assert.LessOrEqual(t, len(result.Details), maxDetailBytes)
	assert.Equal(t, []any{"short", 7}, []any{details.List[4], details.Line})

	numbers := Result{Details: jsonx.MustMarshal(make([]int, 1<<20))}
	assert.Equal(t, "{}", string(numbers.Bounded().Details))
}
