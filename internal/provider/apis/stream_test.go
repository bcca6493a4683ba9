package apis_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func TestCallDeltasAreSortedIntoCalls(t *testing.T) {
	// A delta is index, id, name and arguments; "-" leaves one out. A wanted id of "?" is an invented one.
	for name, test := range map[string]struct{ deltas, want []string }{
		"interleaved": {
			[]string{`0 a read {"x"`, `1 b ls {`, `0 - - :1}`, `1 - - }`}, []string{`a read {"x":1}`, `b ls {}`},
		},
		"changing id": {[]string{`0 a read {"x":`, `0 b read {}`, `0 c - }`}, []string{`a read {"x":{}}`}},
		"no id":       {[]string{`0 - read {}`, `1 - read {}`}, []string{`? read {}`, `? read {}`}},
		"name last":   {[]string{`0 - - {"x"`, `0 a read :1}`}, []string{`a read {"x":1}`}},
		"no index": {
			[]string{`- a read {"x"`, `- b ls {`, `- a - :1}`, `- b - }`}, []string{`a read {"x":1}`, `b ls {}`},
		},
		"no index nor id": {
			[]string{`- - read {`, `- - - }`, `- - ls {}`, `- - ls {}`}, []string{`? read {}`, `? ls {}`, `? ls {}`},
		},
		"always index 0": {
			[]string{`0 a read {"x":1}`, `0 b read -`, `0 - - {}`}, []string{`a read {"x":1}`, `b read {}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var events []string
			for _, delta := range test.deltas {
				f := strings.Split(strings.ReplaceAll(delta, "-", ""), " ")
				call := args{"id": f[1], "function": args{"name": f[2], "arguments": f[3]}}
				if f[0] != "" {
					call["index"] = jsonx.Value(f[0])
				}
				events = append(events,
					fmt.Sprintf(`{"choices":[{"delta":{"content":"t","tool_calls":[%s]}}]}`, jsonx.MustMarshal(call)))
			}
			c := newChat(t, completions)
			reply := c.ask(scripted.Step{Raw: sse(append(events, finishes)...)})
			var got []string
			for _, call := range reply.Content.Of(llm.BlockToolCall) {
				if strings.HasPrefix(call.ID, "call_") {
					call.ID = "?"
				}
				got = append(got, fmt.Sprint(call.ID, " ", call.Name, " ", call.Arguments))
			}
			assert.Equal(t, test.want, got)
			assert.Equal(t, strings.Repeat("t", len(test.deltas)), reply.Content.Text())
			assert.Equal(t, llm.StopToolUse, reply.StopReason)
			assertDeltasBuild(t, reply, c.deltas)
		})
	}
}

func TestReasoningIsStoredAsPiStoresItAndGoesBackUnchanged(t *testing.T) {
	delta := func(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }
	details := `[{"type":"reasoning.text","text":"hm","signature":"sig","index":0},{"type":"reasoning.encrypted","data":"e"}]`
	late := `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"e"}`
	for name, test := range map[string]struct {
		api             llm.API
		events          []string
		signature, back string
	}{
		"a field": {
			completions, []string{delta(`"reasoning":"hm"`), saysHi, finishes}, "reasoning", `"reasoning":"hm"`,
		},
		"OpenRouter's details": {completions, []string{
			delta(`"reasoning":"h","reasoning_details":[{"type":"reasoning.text","text":"h","index":0}]`),
			delta(`"reasoning":"m","reasoning_details":[{"type":"reasoning.text","text":"m","index":0}]`), saysHi,
			delta(`"reasoning_details":[{"type":"reasoning.text","signature":"sig"},{"type":"reasoning.encrypted","data":"e"}]`),
			finishes,
		}, details, `"reasoning_details":` + details},
		"Copilot's opaque": {
			completions,
			[]string{delta(`"reasoning_text":"hm"`), delta(`"reasoning_opaque":"o"`), saysHi, finishes},
			`{"field":"reasoning_text","reasoning_opaque":"o"}`, `"reasoning_opaque":"o","reasoning_text":"hm"`,
		},
		"redacted": {anthropic, []string{
			`{"type":"content_block_start","index":0,"content_block":{"type":"redacted_thinking","data":"e"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"hi"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`,
		}, "e", `{"data":"e","type":"redacted_thinking"}`},
		"signed only at the finish, with no indexes": {responses, []string{
			`{"type":"response.output_item.done","item":{"type":"reasoning","id":"rs_1","summary":[]}}`,
			`{"type":"response.output_item.added","item":{"type":"message","id":"msg_1"}}`,
			`{"type":"response.output_text.delta","item_id":"msg_1","delta":"h"}`,
			`{"type":"response.output_item.done","item":{"type":"message","id":"msg_1","phase":"commentary","content":[{"text":"hi"}]}}`,
			`{"type":"response.completed","response":{"output":[` + late + `]}}`,
		}, late, late +
			`,{"content":[{"annotations":[],"text":"hi","type":"output_text"}],"id":"msg_1","phase":"commentary"`},
	} {
		t.Run(name, func(t *testing.T) {
			req := newRequest(test.api, "http://model.test")
			reply, err := decode(t, req, test.events...)
			require.NoError(t, err)
			assert.Equal(t, test.signature, reply.Content[0].ThinkingSignature)
			assert.Equal(t, "hi", reply.Content.Text())
			req.Messages = append(req.Messages, reply, llm.UserMessage(llm.Text("more")))
			assert.Contains(t, string(send(t, req).body), test.back)
		})
	}
}

func TestServersWithoutFinishReasonsAreBelievedWhenTheyEnd(t *testing.T) {
	req := newRequest(completions, "http://model.test")
	req.Model.Compat = jsonx.Value(`{"supportsFinishReason":false}`)
	reply, err := decode(t, req,
		`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"ls","arguments":{"a":1}}}]}}]}`)
	require.NoError(t, err)
	assert.Equal(t, llm.StopToolUse, reply.StopReason)
	assert.JSONEq(t, `{"a":1}`, string(reply.Content[0].Arguments))
}

func TestTheBillFollowsWhatTheProviderReports(t *testing.T) {
	cost := func(api llm.API, compat string, events ...string) float64 {
		req := newRequest(api, "http://model.test")
		req.Model.Compat = jsonx.Value(compat)
		reply, err := decode(t, req, events...)
		require.NoError(t, err)
		return reply.Usage.Cost.Total
	}
	assert.InDelta(t, 0.25,
		cost(completions, "", finishes, `{"usage":{"prompt_tokens":9,"cost":0.25,"is_byok":false}}`), 1e-9)
	assert.InDelta(t, 0.75, cost(completions, "", finishes,
		`{"usage":{"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":0.5}}}`), 1e-9)
	assert.InDelta(t, 1.1, cost(completions, "", finishes,
		`{"usage":{"prompt_tokens":2000000,"prompt_cache_hit_tokens":1000000,"cost":{}}}`), 1e-9)
	assert.InDelta(t, 20,
		cost(gemini, "",
			`{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"candidatesTokenCount":1000000,"thoughtsTokenCount":1000000}}`), 1e-9)
	assert.InDelta(t, 7+2*7, cost(anthropic, `{"allowedFallbackModels":[{"model":"other","cost":{"input":7}}]}`,
		`{"type":"message_start","message":{"model":"other","usage":{"input_tokens":1000000,"cache_creation_input_tokens":1000000,"cache_creation":{"ephemeral_1h_input_tokens":1000000}}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":null}}`), 1e-9)
}

func TestALargeArgumentArrivesInTinyDeltasOrOneLine(t *testing.T) {
	content := strings.Repeat("0123456789abcde\n", 2<<20/16)
	for api, chunk := range map[llm.API]int{completions: 48, anthropic: 4 << 20, responses: 4 << 20, gemini: 0} {
		reply := newChat(t, api).ask(scripted.Step{
			Chunk: chunk, Calls: []scripted.Call{{Name: "write", Args: args{"content": content}}},
		})
		assert.True(t, string(jsonx.MustMarshal(args{"content": content})) == string(reply.Content[0].Arguments), api)
	}
}

// endless repeats its text for ever.
type endless struct{ text, rest string }

func (e *endless) Read(p []byte) (int, error) {
	if e.rest == "" {
		e.rest = e.text
	}
	n := copy(p, e.rest)
	e.rest = e.rest[n:]
	return n, nil
}

func TestEndlessStreamsAreRefused(t *testing.T) {
	block := strings.Repeat("x", 1<<16)
	for text, said := range map[string]string{
		block:                   "more than 32 MB",
		"data: " + block + "\n": "more than 32 MB",
		sse(`{"candidates":[{"content":{"parts":[{"text":"` + block + `"}]}}]}`):       "past 16 MB",
		sse(`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"ls"}}]}}]}`): "4096 blocks",
	} {
		_, err := (&canned{stream: &endless{text: text}}).ask(t, newRequest(gemini, "http://model.test"), ignore)
		assert.Contains(t, requireFault(t, llm.Rejected, err).Message, said)
	}
}

func FuzzAnthropic(f *testing.F)   { fuzzDecoder(f, anthropic) }
func FuzzCompletions(f *testing.F) { fuzzDecoder(f, completions) }
func FuzzResponses(f *testing.F)   { fuzzDecoder(f, responses) }
func FuzzGemini(f *testing.F)      { fuzzDecoder(f, gemini) }
func FuzzBedrock(f *testing.F)     { fuzzDecoder(f, bedrock) }

// fuzzDecoder checks that any stream gives a message that can be stored, and sent again as valid JSON.
func fuzzDecoder(f *testing.F, api llm.API) {
	calls := []scripted.Call{{Name: "read", Args: args{"a": 1}}, {Name: "ls"}}
	f.Add(record(f, api, scripted.Step{Thinking: "hm", Text: "hi", Calls: calls}))
	f.Add(record(f, api, scripted.Step{Text: "hi", StreamError: true}))
	f.Add(sse(`{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"a","x":1}]}}]}`, finishes))
	f.Fuzz(func(t *testing.T, stream string) { checkDecoding(t, api, stream) })
}

func checkDecoding(t *testing.T, api llm.API, stream string) {
	req := newRequest(api, "http://model.test")
	started := 0
	reply, err := (&canned{stream: strings.NewReader(stream)}).ask(t, req, func(d llm.Delta) {
		if strings.HasSuffix(string(d.Kind), "_start") {
			started++
		}
		require.Less(t, d.Index, started)
	})
	require.Len(t, reply.Content, started)
	require.Equal(t, err != nil, reply.Failed())
	require.NotEqual(t, llm.StopPending, reply.StopReason)
	for _, call := range reply.Content.Of(llm.BlockToolCall) {
		require.NotEmpty(t, call.ID)
		require.EqualValues(t, '{', call.Arguments.Kind())
	}
	jsonx.MustMarshal(reply)
	req.Messages = append(req.Messages, reply, llm.UserMessage(llm.Text("more")))
	send(t, req)
}

// record returns the stream in which the scripted server plays a step.
func record(t testing.TB, api llm.API, step scripted.Step) string {
	server := scripted.Start()
	defer server.Close()
	server.Play(step)
	post := send(t, newRequest(api, server.BaseURL(api))).sent
	post.Body, _ = post.GetBody()
	response, err := wire.NewHTTPClient(nil, "").Do(post.WithContext(t.Context()))
	require.NoError(t, err)
	defer response.Body.Close()
	stream, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(stream)
}
