package client

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
)

// FuzzMend holds that the SDK takes whatever a server puts where we read.
func FuzzMend(f *testing.F) {
	for _, seed := range []string{
		`null`, `7`, `"text"`, `[]`, `{}`,
		`[null,1,[],{"name":{},"annotations":7,"arguments":[null,{"required":"yes"}]}]`,
		`{"type":"image","data":7}`,
		`[{"type":"resource","resource":{"blob":"%"}},{"type":"resource_link","size":"big"}]`,
		`[{"role":1,"content":[null,{"type":"text","text":{}}]}]`, `{"name":"a","inputSchema":{"x-mcp-header":1e999}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if !jsonx.Value(value).IsValid() || len(value) > 500 {
			return
		}
		for members, target := range map[string]any{
			"tools nextCursor ttlMs _meta": new(mcp.ListToolsResult), "prompts": new(mcp.ListPromptsResult),
			"resources": new(mcp.ListResourcesResult), "resourceTemplates": new(mcp.ListResourceTemplatesResult),
			"content structuredContent isError": new(mcp.CallToolResult), "contents": new(mcp.ReadResourceResult),
			"messages description":                 new(mcp.GetPromptResult),
			"capabilities serverInfo instructions": new(mcp.InitializeResult),
		} {
			result := object{}
			for member := range strings.FieldsSeq(members) {
				result[member] = jsonx.Value(value)
			}
			message, err := jsonrpc.DecodeMessage(
				mend([]byte(`{"jsonrpc":"2.0","id":1,"result":` + string(jsonx.MustMarshal(result)) + `}`)),
			)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(message.(*jsonrpc.Response).Result, target), members)
		}
		_, err := jsonrpc.DecodeMessage(mend([]byte(`{"jsonrpc":"2.0","id":1,"error":` + value + `}`)))
		require.NoError(t, err)
	})
}

func TestAnEventStreamKeepsAllButItsAnswers(t *testing.T) {
	const stream = ": ping\r\n\r\nevent: endpoint\ndata: /post\n\nid: 4\ndata: {\"id\":1,\ndata:\"result\":{\"isError\":1}}"
	events := &eventStream{lines: bufio.NewScanner(iotest.OneByteReader(strings.NewReader(stream)))}
	got, err := io.ReadAll(&mendedBody{next: events.next})
	require.NoError(t, err)
	assert.Equal(t, ": ping\n\nevent: endpoint\ndata: /post\n\nid: 4\ndata: {\"id\":1,\"result\":{\"isError\":true}}\n",
		string(got))
}
