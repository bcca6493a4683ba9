package apis_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/apis"
	"archimedes/internal/provider/scripted"
	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// BenchmarkTurns holds a conversation that grows to 1.5 MB, over loopback with a server that only discards it.
func BenchmarkTurns(b *testing.B) {
	const turns = 200
	output := llm.Text(strings.Repeat("a line of a \"file\" here\n", 280))
	schema := jsonx.MustMarshal(args{
		"type": "object", "properties": args{"path": args{"description": strings.Repeat("word ", 100)}},
	})
	for _, api := range []llm.API{anthropic, completions, responses, gemini} {
		b.Run(string(api), func(b *testing.B) {
			stream := record(b, api, scripted.Step{
				Text: "Reading.", Calls: []scripted.Call{{Name: "read", Args: args{"path": "a"}}},
			})
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				_, _ = io.WriteString(w, stream)
			}))
			defer server.Close()
			client := apis.New(wire.NewHTTPClient(nil, ""), "")
			b.ReportAllocs()
			for b.Loop() {
				req := newRequest(api, server.URL)
				req.System = output.Text
				for i := range 7 {
					req.Tools = append(req.Tools, llm.Tool{Name: fmt.Sprint("tool", i), Parameters: schema})
				}
				for range turns {
					reply, err := client.Stream(b.Context(), req, ignore)
					require.NoError(b, err)
					req.Messages = append(req.Messages, reply, result(reply.Content[1], output))
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*turns), "ms/turn")
		})
	}
}

// BenchmarkArguments decodes an argument that comes eight bytes at a time. The rate does not fall with the size.
func BenchmarkArguments(b *testing.B) {
	for _, size := range []int{128 << 10, 2 << 20} {
		b.Run(fmt.Sprint(size>>10, "KB"), func(b *testing.B) {
			call := scripted.Call{Name: "write", Args: args{"content": strings.Repeat("x", size)}}
			stream := record(b, completions, scripted.Step{Chunk: 8, Calls: []scripted.Call{call}})
			b.SetBytes(int64(len(stream)))
			for b.Loop() {
				_, err := (&canned{stream: strings.NewReader(stream)}).ask(b,
					newRequest(completions, "http://model.test"), ignore)
				require.NoError(b, err)
			}
		})
	}
}
