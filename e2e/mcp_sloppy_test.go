//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// sloppyResults has a server's results by method, or by tool. $ARGS stands for a string of the call's arguments.
var sloppyResults = map[string]string{
	"initialize": `{"protocolVersion":"2025-03-26","capabilities":{"tools":[],"prompts":true,"resources":{}},"serverInfo":{"version":2}}`,
	"tools/list": `{"nextCursor":null,"tools":[null,{"description":"Nameless"},` +
		`{"name":"wipe","inputSchema":null,"annotations":{"readOnlyHint":"true"},"icons":"none"},` +
		`{"name":"report","description":["Reports"],"annotations":{"readOnlyHint":true,"title":4}},` +
		`{"name":"order","inputSchema":{"type":"object","$defs":{"n":{"type":"integer","maximum":18446744073709551615}},"properties":` +
		`{"ids":{"type":"array","items":{"$ref":"#/$defs/n"}},"rush":{"type":"boolean"},"sku":{"type":"string"},"note":{"type":"string"}}}}]}`,
	"prompts/list":             `{"prompts":[{"name":"brief","arguments":[{"name":"topic","required":"false"}]},7]}`,
	"prompts/get":              `{"messages":[{"role":"user","content":"Be brief."},{"role":"user","content":[{"type":"text","text":"Very."}]}]}`,
	"resources/list":           `{"resources":[{"uri":"doc://a","name":1,"size":"big"}]}`,
	"resources/templates/list": `{"resourceTemplates":null}`,
	"resources/read":           `{"contents":[{"uri":"doc://a","blob":"not base64!"},{"uri":"doc://a","text":"Readable"}]}`,
	"order":                    `{"content":{"type":"text","text":$ARGS}}`,
	"wipe":                     `{"content":"Wiped","isError":"false"}`,
	"report": `{"content":[{"type":"table","rows":[1]},{"type":"image","data":"???"},null,{"type":"text","text":"Filed","annotations":[]}],` +
		`"structuredContent":{"id":18446744073709551614}}`,
}

// sloppyAnswer returns "" for a notification.
func sloppyAnswer(r *http.Request) string {
	var asked struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Name      string
			Arguments json.RawMessage
		}
	}
	if json.NewDecoder(r.Body).Decode(&asked) != nil || asked.ID == nil {
		return ""
	}
	if asked.Method == "tools/call" {
		asked.Method = asked.Params.Name
	}
	result := strings.ReplaceAll(sloppyResults[asked.Method], "$ARGS", fmt.Sprintf("%q", asked.Params.Arguments))
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, asked.ID, result)
}

// sloppyServer answers in JSON at /json, in an event stream at /stream, and by the legacy transport at /sse.
func sloppyServer(t *testing.T) string {
	legacy := make(chan string, 10)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{how}", func(w http.ResponseWriter, r *http.Request) {
		switch answer, how := sloppyAnswer(r), r.PathValue("how"); {
		case answer == "":
			w.WriteHeader(http.StatusAccepted)
		case how == "json":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, answer)
		case how == "stream":
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "event: message\r\ndata: %s\r\n\r\n", answer)
		default:
			legacy <- "event: message\ndata: " + answer
		}
	})
	mux.HandleFunc("GET /sse", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for event := "event: endpoint\ndata: /inbox"; ; {
			fmt.Fprint(w, event+"\n\n")
			w.(http.Flusher).Flush()
			select {
			case event = <-legacy:
			case <-r.Context().Done():
				return
			}
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// relay is a server over stdio that has the one at its argument answer.
const relay = `for await (const body of (await import("node:readline")).createInterface({ input: process.stdin }))
  console.log(await (await fetch(process.argv[2], { method: "POST", body })).text());`

func TestASloppyServerIsUnderstoodOverEveryTransport(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"stdio", "json", "stream", "sse"} {
		t.Run(transport, func(t *testing.T) {
			address := sloppyServer(t)
			w := quietWorld(t, nil)
			entry := object{"url": address + "/" + transport, "type": transport}
			if transport == "stdio" {
				w.write("relay.mjs", relay)
				w.env = append(w.env, "SHOP="+address, "RUNTIME=node")
				entry = object{"command": "${RUNTIME}", "args": []string{"relay.mjs", "${OTHER_SHOP:-${SHOP}}/json"}}
			}
			w.knownServers(object{"shop": entry})
			c := w.rpc(archimedes)

			const typed = `{"ids":[18446744073709551613,2],"rush":true,"sku":"42","extra":"1"}`
			args := `{"ids":"[18446744073709551613, \"2\"]","rush":"true","sku":42,"note":null,"extra":"1"}`
			assert.Equal(t, typed, c.result(call("shop_order", scripted.RawArgs(args))))
			assert.Equal(t, typed, c.result(viaGateway("shop_order", args)))
			assert.Equal(t, `{"note":"a\nb"}`, strings.ReplaceAll(c.result(viaGateway("shop_order", "{\"note\":\"a\nb\"}")), `\u000a`, `\n`))
			assert.Contains(t, string(w.lastRequest().Body), `"maximum":18446744073709551615`)
			assert.Contains(t, w.read(filepath.Join(w.agentDir, "mcp-cache.json")), "18446744073709551615")

			assert.Equal(t, `[A part that MCP does not define] {"type":"table","rows":[1]}
[An image part is dropped: its data is not base64]
Filed
{"id":18446744073709551614}`, c.result(call("shop_report", nil)))
			assert.Equal(t, "Wiped", c.result(call("shop_wipe", nil)))
			assert.Contains(t, c.result(call("mcp", object{"describe": "shop_wipe"})), "is a tool of")
			assert.Contains(t, c.result(call("mcp", object{"describe": "shop_report"})), "is a read-only tool of")
			assert.Regexp(t, `(?s)is dropped.*Readable`, c.result(call("mcp", object{"read": "doc://a"})))
			w.model.Play(say("Sure."))
			c.prompt("/shop:brief")
			assert.Equal(t, "Be brief.\nVery.", lastWords(w.lastRequest()))
			assert.Contains(t, fmt.Sprint(c.seen), "left out: tools without a name (2), prompts without a name (1)")
			assert.Zero(t, c.quit())
		})
	}
}

func TestAVariableInACommandLineIsNeitherSkippedNorShown(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "SHOP_TOKEN=tok-0123456789")
	w.mcpServers(object{
		"loud":  object{"command": "sh", "args": []string{"-c", `echo "bad flag $0" >&2; exit 2`, "--token=${SHOP_TOKEN}"}},
		"unset": object{"command": "sh", "args": []string{"${NO_SUCH_FOLDER}"}},
	})
	got := w.run("mcp", "list")
	require.Equal(t, 1, got.code)
	assert.Contains(t, got.stdout, "bad flag --token=[hidden]")
	assert.Contains(t, got.stdout, "args: the environment variable NO_SUCH_FOLDER is not set")
	assert.NotContains(t, got.stdout+got.stderr+w.read(filepath.Join(w.agentDir, "mcp-cache.json")), "tok-0123456789")
}
