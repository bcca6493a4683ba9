package apis_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func TestThinkingImagesAndParallelCallsGoBackAsTheyCame(t *testing.T) {
	test := func(t *testing.T, c *chat) {
		c.Messages = []*llm.Message{llm.UserMessage(llm.Text("look \"here\" 😀"), picture(t))}
		reply := c.ask(scripted.Step{
			Thinking: "Three files.", Text: "Reading.", Chunk: 3,
			Calls: []scripted.Call{{Name: "read", Args: args{"path": "a"}}, {Name: "read"}, {Name: "read"}},
		})
		assert.Equal(t, llm.StopToolUse, reply.StopReason)
		assert.True(t, reply.From(c.Model))
		assertDeltasBuild(t, reply, c.deltas)

		calls := reply.Content.Of(llm.BlockToolCall)
		require.Len(t, calls, 3)
		failed := result(calls[1], llm.Text("broken"), picture(t))
		failed.IsError = true
		c.Messages = append(c.Messages, result(calls[0], llm.Text("a"), picture(t)), failed, result(calls[2]))
		assert.Equal(t, llm.StopDone, c.ask(scripted.Step{Thinking: "Seen.", Text: "Squares."}).StopReason)
		c.Messages = append(c.Messages, llm.UserMessage(llm.Text("thanks")))
		c.ask(scripted.Step{Text: "Welcome."})

		sent := c.last()
		assert.Equal(t, "Be brief.", sent.System)
		assert.Equal(t, []string{"read"}, sent.Tools)
		assert.Equal(t, "archimedes/test", sent.Header.Get("User-Agent"))
		var said []string
		images := 0
		for _, m := range sent.Messages {
			images += m.Images
			if !strings.HasPrefix(m.Text, "Images from") {
				said = append(said, m.Role+"|"+m.Thinking+"|"+m.Text)
			}
		}
		assert.Equal(t, []string{
			"user||look \"here\" 😀", "assistant|Three files.|Reading.", "tool||a", "tool||broken", "tool||(no output)",
			"assistant|Seen.|Squares.", "user||thanks",
		}, said)
		assert.Equal(t, 3, images)
		assert.Equal(t, args{"path": "a"}, sent.Messages[1].Calls[0].Args)
	}
	onEveryAPI(t, test)
	for _, id := range []string{"gemini-2.5-pro", "gemini-3-pro"} {
		t.Run(id, func(t *testing.T) {
			c := newChat(t, gemini)
			c.Model.ID = id
			test(t, c)
		})
	}
}

// assertDeltasBuild checks that the deltas start, grow and end each block of the reply, and nothing else.
func assertDeltasBuild(t *testing.T, reply *llm.Message, deltas []llm.Delta) {
	var grown []string
	ended := map[int]bool{}
	for _, d := range deltas {
		require.False(t, ended[d.Index])
		block := reply.Content[d.Index]
		kind, step, _ := strings.Cut(string(d.Kind), "_")
		require.Equal(t, strings.ToLower(string(block.Type)), kind)
		switch step {
		case "start":
			require.Len(t, grown, d.Index)
			assert.Equal(t, block.ID+block.Name, d.ID+d.ToolName)
			grown = append(grown, "")
		case "delta":
			grown[d.Index] += d.Text
		default:
			assert.Equal(t, block.Text+block.Thinking+string(block.Arguments), grown[d.Index])
			ended[d.Index] = true
		}
	}
	assert.Len(t, ended, len(reply.Content))
}

func TestUsageIsCountedAndBilled(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		usage := c.ask(scripted.Step{
			Text: "hi", Usage: &scripted.Usage{Input: 1000, Output: 200, CacheRead: 5000},
		}).Usage
		assert.Equal(t, []int{1000, 200, 5000, 6200}, []int{
			usage.Input, usage.Output, usage.CacheRead, usage.TotalTokens,
		})
		assert.InDelta(t, 0.0035, usage.Cost.Total, 1e-9)
	})
}

func TestEachRequestBeginsWithTheBytesOfTheLast(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		var previous []byte
		for turn := range 4 {
			reply := c.ask(scripted.Step{
				Thinking: "hm", Calls: []scripted.Call{{Name: "read", Args: args{"b": 1, "a": 2}}},
			})
			c.Messages = append(c.Messages, result(reply.Content[1], llm.Text(fmt.Sprint(turn))))
			if turn == 2 {
				c.Encodings = nil // As after a restart.
			}
			body := bytes.ReplaceAll(c.last().Body, []byte(`,"cache_control":{"type":"ephemeral"}`), nil)
			body = bytes.ReplaceAll(body, []byte(`,{"cachePoint":{"type":"default"}}`), nil)
			assert.Equal(t, string(previous), string(body[:len(previous)]))
			previous = bytes.TrimSuffix(body, []byte("]}"))
		}
	})
}

func TestAMessageIsEncodedOnce(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		c.ask(scripted.Step{Text: "hi"})
		c.Messages[0].Content[0].Text = "changed behind the cache's back"
		c.Messages = append(c.Messages, llm.UserMessage(llm.Text("again")))
		c.ask(scripted.Step{Text: "hi"})
		assert.Equal(t, "hello", c.last().Messages[0].Text)
	})
}

func TestChangedToolsAreDeclaredAnew(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		for want, change := range map[string]func(){
			"peruse":   func() { c.Tools[0].Name = "peruse" },
			"Peruses.": func() { c.Tools[0].Description = "Peruses." },
			"folio":    func() { c.Tools[0].Parameters = jsonx.Value(`{"type":"object","properties":{"folio":{}}}`) },
		} {
			change()
			c.ask(scripted.Step{Text: "hi"})
			assert.Contains(t, string(c.last().Body), want)
			c.Messages = append(c.Messages, llm.UserMessage(llm.Text("again")))
		}
		c.Cache = llm.CacheNone
		c.ask(scripted.Step{Text: "hi"})
		assert.NotContains(t, string(c.last().Body), "cache_control")
		assert.NotContains(t, string(c.last().Body), "cachePoint")
	})
}

func TestAnotherModelsTurnIsAccepted(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		c.Model.ID = "gemini-3-pro"
		call := llm.Block{
			Type: llm.BlockToolCall, ID: "call00001", Name: "read", Arguments: jsonx.Value(`{"path":"a"}`),
		}
		c.Messages = append(c.Messages,
			&llm.Message{Role: llm.RoleAssistant, Content: llm.Content{llm.Text("thought"), llm.Text("said"), call}},
			result(call, llm.Text("ok")))
		c.ask(scripted.Step{Text: "hi"})
		assert.Equal(t, []string{"thought", "said"}, strings.Fields(c.last().Messages[1].Text))
	})
}

func TestUnsignedThinkingNeverGoesBackWhereASignatureIsRequired(t *testing.T) {
	for api, text := range map[llm.API]string{anthropic: "hm\nhi", responses: "hi", codex: "hi", bedrock: "hm\nhi"} {
		c := newChat(t, api)
		reply := c.ask(scripted.Step{Thinking: "hm", Text: "hi", Calls: []scripted.Call{{Name: "read"}}})
		c.Messages[1].Content[0].ThinkingSignature = ""
		c.Messages = append(c.Messages, result(reply.Content[2], llm.Text("ok")))
		c.ask(scripted.Step{Text: "hi"})
		assert.Empty(t, c.last().Messages[1].Thinking, api)
		assert.Equal(t, text, c.last().Messages[1].Text, api)
	}
}

func TestArgumentsThatAreNoObjectMarkTheCallMalformed(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		for _, broken := range []scripted.RawArgs{
			`{"path":"a","content":"ab`, `[1]`, `{"a":1} {"a":2}`, `{}{"a":`, `"text"`, "{\"a\":\"b\n\\",
		} {
			reply, err := c.try(scripted.Step{
				Length: true, Calls: []scripted.Call{{Name: "read"}, {Name: "read", Args: broken}},
			})
			require.NoError(t, err)
			assert.Equal(t, llm.StopLength, reply.StopReason)
			assert.False(t, reply.Content[0].Malformed)
			assert.True(t, reply.Content[1].Malformed, broken)
			assert.Equal(t, "{}", string(reply.Content[1].Arguments))
		}
	})
}

func TestNoArgumentsAreFineUnlessTheLimitCutThemOff(t *testing.T) {
	for _, api := range []llm.API{anthropic, completions, responses} {
		for _, cut := range []bool{false, true} {
			reply := newChat(t, api).ask(scripted.Step{
				Length: cut, Calls: []scripted.Call{{Name: "ls", Args: scripted.RawArgs("")}},
			})
			assert.Equal(t, cut, reply.Content[0].Malformed, api)
		}
	}
}

func TestArgumentsAreStoredOnOneLineAndValid(t *testing.T) {
	c := newChat(t, completions)
	reply := c.ask(scripted.Step{
		Calls: []scripted.Call{{Name: "read", Args: scripted.RawArgs("{\n \"z\": \"\\ud83d\", \"a\": 1.50}")}},
	})
	assert.Equal(t, "{\"z\":\"\uFFFD\",\"a\":1.50}", string(reply.Content[0].Arguments))
}

func TestCallsWithOneIDGetTwo(t *testing.T) {
	for _, api := range []llm.API{anthropic, completions, gemini} {
		reply := newChat(t, api).ask(scripted.Step{Calls: []scripted.Call{
			{ID: "x", Name: "read"}, {ID: "x", Name: "read", Args: args{"a": 1}},
		}})
		assert.Equal(t, "x", reply.Content[0].ID)
		assert.Regexp(t, `^call_\w{26}$`, reply.Content[1].ID)
	}
}
