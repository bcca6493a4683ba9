package apis_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// gist is the blocks of a reply in brief.
func gist(reply *llm.Message) string {
	var blocks []string
	for _, b := range reply.Content {
		blocks = append(blocks, fmt.Sprintf("%s:%s%s%s%s", b.Type, b.Text, b.Thinking, b.Name, string(b.Arguments)))
	}
	return strings.Join(blocks, " | ")
}

func chunk(delta string) string { return `{"choices":[{"delta":` + delta + `}]}` }

func callChunk(index int, id, name, arguments string) string {
	call := args{"index": index, "id": id, "function": args{"name": name, "arguments": arguments}}
	return chunk(string(jsonx.MustMarshal(args{"tool_calls": []args{call}})))
}

func TestSloppyStreamsAreReadAsTheyWereMeant(t *testing.T) {
	for name, test := range map[string]struct {
		api    llm.API
		events []string
		want   string
	}{
		"fields of other types": {completions, []string{
			`{"id":7,"model":{},"error":"","usage":[],"choices":{"delta":{"content":42,"refusal":false,"reasoning_details":"",` +
				`"tool_calls":{"index":"0","id":41,"function":{"name":"read","arguments":{"n":9007199254740993}}}}}}`,
			`{"choices":[{"delta":[],"finish_reason":"TOOL_CALLS"}],"usage":{"prompt_tokens":"12","completion_tokens":3.0}}`,
		}, `text:42 | toolCall:read{"n":9007199254740993}`},
		"typed parts": {completions, []string{
			chunk(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"reference","reference_ids":[1]}]}`),
			chunk(`{"content":[{"type":"reasoning","summary":[{"text":"m"}]},"a",{"type":"text","text":"b"}]}`),
			finishes,
		}, "thinking:hmm | text:ab"},
		"a whole message": {
			completions, []string{`{"choices":[{"message":{"content":"hi"},"finish_reason":"end_turn"}]}`}, "text:hi",
		},
		"deltas and then the message": {
			completions,
			[]string{saysHi, `{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}]}`},
			"text:hi",
		},
		"words between events": {
			completions, []string{"keep-alive", saysHi, ": ping", finishes, "DONE"}, "text:hi",
		},
		"an error that says nothing": {
			completions, []string{saysHi, `{"error":{"message":null,"code":0}}`, finishes}, "text:hi",
		},
		"a call again, in another order": {completions, []string{
			callChunk(0, "a", "read", `{"y":2,"x":1}`), callChunk(1, "a", "read", `{"x":1,"y":2}`), finishes,
		}, `toolCall:read{"y":2,"x":1}`},
		"a placeholder": {
			completions,
			[]string{chunk(`{"content":"hi","tool_calls":[{"index":0,"function":{}}]}`), finishes},
			"text:hi",
		},
		"a function call": {
			completions,
			[]string{chunk(`{"function_call":{"name":"read","arguments":"{"}}`), chunk(
				`{"function_call":{"arguments":"}"}}`,
			), finishes},
			"toolCall:read{}",
		},
		"a call again, in pieces and whole": {completions, []string{
			callChunk(0, "a", "read", `{"x":`), callChunk(0, "", "", ` 1}`), callChunk(0, "a", "read", `{"x":1}`),
			callChunk(1, "a", "read", `{"x"`), callChunk(1, "", "", `:1}`), finishes,
		}, `toolCall:read{"x":1}`},
		"one id for different calls": {completions, []string{
			callChunk(0, "a", "read", `{"x":1}`), callChunk(1, "a", "read", `{"x":2}`),
			callChunk(2, "a", "ls", `{}`), finishes,
		}, `toolCall:read{"x":1} | toolCall:read{"x":2} | toolCall:ls{}`},
		"arguments after {}, and twice": {completions, []string{
			callChunk(0, "a", "read", `{}`), callChunk(0, "", "", `{"x":1}`), callChunk(0, "", "", `{"x":1}`), finishes,
		}, `toolCall:read{"x":1}`},
		"arguments in a string, or null": {
			completions,
			[]string{callChunk(0, "a", "read", `"{\"x\":1}"`), callChunk(1, "b", "ls", "null"), finishes},
			`toolCall:read{"x":1} | toolCall:ls{}`,
		},
		"dressed names": {completions, []string{
			callChunk(0, "a", " Read\n", "{"), callChunk(0, "", " Read\n", "}"),
			callChunk(1, "b", "functions.read<|channel|>commentary", ""), finishes,
		}, "toolCall:read{} | toolCall:read{}"},
		"thinking that the template opened": {
			completions, []string{chunk(`{"content":"hm\n</think>\n\nhi"}`), finishes}, "thinking:hm | text:hi",
		},
		"a closing tag in code": {
			completions, []string{chunk("{\"content\":\"```\\n</think>\\n```\"}"), finishes}, "text:```\n</think>\n```",
		},
		"items only at the finish": {responses, []string{
			`{"type":"response.completed","response":{"output":[{"type":"message","content":"hi"},` +
				`{"type":"function_call","call_id":1,"name":"read","arguments":{"x":1}}]}}`,
		}, `text:hi | toolCall:read{"x":1}`},
		"an unannounced item": {
			responses,
			[]string{`{"type":"response.output_text.delta","delta":"hi"}`, `{"type":"response.completed"}`},
			"text:hi",
		},
		"another API's reason": {anthropic, []string{
			`{"type":"content_block_start","index":"0","content_block":{"type":"text","text":"hi"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"stop"},"usage":{"output_tokens":"3"}}`,
		}, "text:hi"},
	} {
		t.Run(name, func(t *testing.T) {
			reply, err := decode(t, newRequest(test.api, "http://model.test"), test.events...)
			require.NoError(t, err)
			assert.Equal(t, test.want, gist(reply))
		})
	}
}

func TestAServerThatDoesNotStreamIsUnderstood(t *testing.T) {
	reply := newChat(t, completions).ask(scripted.Step{
		Raw: "{\n  \"choices\": [{\"message\": {\"content\": \"hi\"}, \"finish_reason\": \"stop\"}]\n}\n",
	})
	assert.Equal(t, "text:hi", gist(reply))
}

func TestSpacesMayKeepAStreamAlive(t *testing.T) {
	assert.Equal(t, "text:hi", gist(newChat(t, completions).ask(scripted.Step{Raw: "   " + sse(saysHi, finishes)})))
}

func TestACallDeliveredTwiceIsOneCall(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		call := scripted.Call{ID: "abcDEF123", Name: "read", Args: args{"path": "a"}}
		reply := c.ask(scripted.Step{Chunk: 3, Calls: []scripted.Call{call, call}})
		assert.Equal(t, `toolCall:read{"path":"a"}`, gist(reply))
		assertDeltasBuild(t, reply, c.deltas)
	})
}

func TestUnescapedCharactersInArgumentsAreThemselves(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		reply := c.ask(scripted.Step{
			Calls: []scripted.Call{{Name: "read", Args: scripted.RawArgs("{\"text\":\"a\tb\n\\d\"}")}},
		})
		assert.Equal(t, `toolCall:read{"text":"a\tb\n\\d"}`, gist(reply))
	})
}

func TestLeadingThinkTagsAreThinkingOnEveryAPI(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		reply := c.ask(scripted.Step{Chunk: 2, Text: "<think>hm</think>\nA <think> tag."})
		assert.Equal(t, "thinking:hm | text:A <think> tag.", gist(reply))
		assertDeltasBuild(t, reply, c.deltas)
		c.Messages = append(c.Messages, llm.UserMessage(llm.Text("more")))
		c.ask(scripted.Step{Text: "ok"})
	})
}

func TestThinkTagsDoNotDependOnWhereDeltasAreCut(t *testing.T) {
	wanted := map[string]string{
		"\n<think>\na < b </thin</think>\n\nhi": "thinking:a < b </thin | text:hi",
		"<think>\n\n</think>\n\nhi":             "text:hi",
		"<think>a</think>\n<think>b</think>hi":  "thinking:ab | text:hi",
		"<thought>hm</thought><b>":              "thinking:hm | text:<b>",
		"<think>hm</think> <th":                 "thinking:hm | text:<th",
		"</think>\n\nhi":                        "text:hi",
		"So be it.</think>hi":                   "thinking:So be it. | text:hi",
		"Match `.</think>` or </think>.":        "text:Match `.</think>` or </think>.",
		"</think> closes it":                    "text:</think> closes it",
		"[THINK]hm[/THINK]hi":                   "thinking:hm | text:hi",
		"<thinking>never closed </":             "thinking:never closed </",
		"<think>hm</think>\n":                   "thinking:hm",
		" <thin":                                "text: <thin",
		"<b>bold</b> <think>x</think>":          "text:<b>bold</b> <think>x</think>",
	}
	rapid.Check(t, func(r *rapid.T) {
		for _, text := range slices.Sorted(maps.Keys(wanted)) {
			var events []string
			for rest := text; rest != ""; {
				n := rapid.IntRange(1, len(rest)).Draw(r, "size")
				events = append(events, chunk(string(jsonx.MustMarshal(args{"content": rest[:n]}))))
				rest = rest[n:]
			}
			reply, err := decode(t, newRequest(completions, "http://model.test"), append(events, finishes)...)
			require.NoError(r, err)
			require.Equal(r, wanted[text], gist(reply))
		}
	})
}

func TestWhatAServerWantsBackGoesBack(t *testing.T) {
	const extra = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	call := callChunk(0, "a", "read", "{}")
	for back, events := range map[string][]string{
		extra: {call, chunk(`{"tool_calls":[{"index":0,` + extra + `}]}`)},
		`"thinking_blocks":[{"type":"thinking","thinking":"hm","signature":"sig"}]`: {
			chunk(`{"reasoning_content":"hm","thinking_blocks":[{"type":"thinking","thinking":"hm"}]}`),
			chunk(`{"thinking_blocks":[{"type":"thinking","thinking":"","signature":"sig"}]}`), call,
		},
		`"content":"<think>\nhm\n</think>\n\nhi"`: {chunk(`{"content":"<think>hm</think>hi"}`), call},
	} {
		c := newChat(t, completions)
		reply := c.ask(scripted.Step{Raw: sse(append(events, finishes)...)})
		c.Messages = append(c.Messages, result(reply.Content.Of(llm.BlockToolCall)[0], llm.Text("ok")))
		c.ask(scripted.Step{Text: "done"})
		assert.Contains(t, string(c.last().Body), back)
		assert.NotContains(t, string(c.last().Body), "reasoning_details")
	}
}

func TestMoonshotGetsSchemasThatItTakes(t *testing.T) {
	c := newChat(t, completions)
	c.Model.ID = "moonshotai/kimi-k3"
	c.Tools[0].Parameters = jsonx.Value(`{"type":"object","$defs":{"id":{"type":"integer","maximum":9007199254740993}},"properties":{
		"mode":{"enum":[1,2]},"type":{},"id":{"$ref":"#/$defs/id","type":"integer","description":"Which"},
		"when":{"type":"string","anyOf":[{"format":"date"},{"type":"null"}]},"rows":{"items":{"properties":{"x":{"default":true}}}}}}`)
	c.ask(scripted.Step{Text: "hi"})
	assert.Contains(t, string(c.last().Body),
		`{"$defs":{"id":{"type":"integer","maximum":9007199254740993}},"properties":{`+
			`"id":{"$ref":"#/$defs/id"},"mode":{"enum":[1,2],"type":"number"},`+
			`"rows":{"items":{"properties":{"x":{"default":true,"type":"boolean"}},"type":"object"},"type":"array"},"type":{"type":"string"},`+
			`"when":{"anyOf":[{"format":"date","type":"string"},{"type":"null"}]}},"type":"object"}`)
}

func TestOllamaIsToldNotToThink(t *testing.T) {
	req := newRequest(completions, "http://localhost:11434/v1")
	req.Thinking = llm.LevelOff
	assert.Contains(t, string(send(t, req).body), `"reasoning_effort":"none"`)
}
