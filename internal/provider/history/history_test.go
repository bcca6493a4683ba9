package history_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/history"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func newModel() *llm.Model {
	return &llm.Model{
		ID: "m", Provider: "p", API: llm.OpenAICompletions, Reasoning: true, ContextWindow: 200_000, MaxTokens: 32_000,
		Input: []llm.BlockType{llm.BlockText, llm.BlockImage},
	}
}

// picture is noise, which does not compress.
func picture(t *testing.T, width, height int) llm.Block {
	noise := image.NewGray(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, noise))
	return llm.Image("image/png", base64.StdEncoding.EncodeToString(data.Bytes()))
}

func user(text string) *llm.Message { return llm.UserMessage(llm.Text(text)) }

func reply(reason llm.StopReason, content ...llm.Block) *llm.Message {
	return &llm.Message{
		Role: llm.RoleAssistant, Provider: "p", API: llm.OpenAICompletions, Model: "m", StopReason: reason,
		Content: content,
	}
}

func call(id string) llm.Block {
	return llm.Block{Type: llm.BlockToolCall, ID: id, Name: "read", Arguments: jsonx.Value(`{ "path": "a" }`)}
}

func result(id, text string) *llm.Message {
	return &llm.Message{Role: llm.RoleToolResult, ToolCallID: id, Content: llm.Content{llm.Text(text)}}
}

func build(model *llm.Model, messages ...*llm.Message) []*llm.Message {
	req := &llm.Request{Model: model}
	new(history.Builder).Fill(req, messages, history.Options{})
	return req.Messages
}

func texts(messages []*llm.Message) (all []string) {
	for _, message := range messages {
		all = append(all, message.Content.Text())
	}
	return all
}

func TestResultsFollowTheirCallsInOrderAheadOfASteer(t *testing.T) {
	out := build(newModel(), user("go"), reply(llm.StopToolUse, call("a"), call("b"), call("c"), call("a")),
		result("c", "\r\n"), user("steer"), result("a", "first"), result("a", "second"), result("a", "third"),
		result("x", "orphan"))
	assert.Equal(t, []string{
		"go", "", "first", "This call was interrupted. It may have run in part, or not at all.", "(empty)",
		"second", "steer",
	}, texts(out))
	assert.True(t, out[3].IsError)
	assert.NotEqual(t, out[2].ToolCallID, out[5].ToolCallID)
}

func TestTurnsThatSayNothingAreLeftOut(t *testing.T) {
	thinking := llm.Block{Type: llm.BlockThinking, Thinking: "hm", ThinkingSignature: "signed"}
	out := build(newModel(), user("go"), reply(llm.StopDone), reply(llm.StopAborted, thinking), user(" "),
		reply(llm.StopError, llm.Text("failed"), call("a")), result("a", "x"), &llm.Message{
			Role: llm.RoleSystem, Content: user("x").Content,
		},
		&llm.Message{Role: llm.RoleBashExecution, Command: "private", ExcludeFromContext: true},
		reply(llm.StopAborted, thinking, llm.Text("seen"), call("b")))
	assert.Equal(t, []string{"go", "seen", "(Continue.)"}, texts(out))
	assert.Len(t, out[1].Content, 1)
}

func TestOnlyItsAuthorGetsATurnBackUnchanged(t *testing.T) {
	signedCall := call("functions.read:0")
	signedCall.ThoughtSignature = "three"
	turn := reply(llm.StopToolUse,
		llm.Block{Type: llm.BlockThinking, Thinking: "hm", ThinkingSignature: "one"},
		llm.Block{Type: llm.BlockThinking, Thinking: "(hidden)", ThinkingSignature: "two", Redacted: true}, signedCall)
	stored := jsonx.MustMarshal(turn)
	assert.Equal(t, turn, build(newModel(), user("go"), turn)[1])

	other := newModel()
	other.ID = "other"
	out := build(other, user("go"), turn, result(signedCall.ID, "found"))
	assert.Equal(t, llm.Content{llm.Text("hm"), call(out[2].ToolCallID)}, out[1].Content)
	assert.Regexp(t, `^call_\w+$`, out[2].ToolCallID)
	assert.Equal(t, "found", out[2].Content.Text())
	assert.Equal(t, stored, jsonx.MustMarshal(turn), "the session's copy never changes")
}

func TestAHugeImageIsShrunkForTheStrictestProvider(t *testing.T) {
	p, huge := newProvider(t), picture(t, 2100, 2000)
	require.Greater(t, len(huge.Data), 5<<20)
	req := p.request(p.models[0])
	new(history.Builder).Fill(req, []*llm.Message{llm.UserMessage(huge)}, history.Options{KeepImageSize: true})
	_, err := p.client.Stream(t.Context(), req, func(llm.Delta) {})
	require.NoError(t, err)
	assert.Len(t, req.Messages[0].Content.Of(llm.BlockImage), 1)
}

func TestAModelThatSeesNoImagesIsToldOfThem(t *testing.T) {
	model := newModel()
	model.Input = model.Input[:1]
	assert.Equal(t, []string{"(An image is left out: this model takes only text.)"},
		texts(build(model, llm.UserMessage(picture(t, 2, 2)))))
}

func TestOldImagesGiveWayInBatchesSoThatTheCacheMostlyHolds(t *testing.T) {
	const turns, room = 100, 20
	shot := picture(t, 2, 2)
	for _, limits := range []llm.InputLimits{
		{Images: llm.ImageLimits{MaxPerRequest: room}}, {MaxRequestBytes: room*len(shot.Data)/3*4 + 4},
	} {
		req := &llm.Request{Model: newModel()}
		req.Model.InputLimits = limits
		var builder history.Builder
		var stored []*llm.Message
		misses := 0
		for range turns {
			sent, before := req.Messages, slices.Clone(req.Messages)
			stored = append(stored, llm.UserMessage(shot))
			builder.Fill(req, stored, history.Options{})
			require.True(t, slices.Equal(before, sent), "an earlier request changed")
			if !slices.Equal(sent, req.Messages[:len(sent)]) {
				misses++
			}
			oldest := slices.Index(texts(req.Messages), "")
			require.GreaterOrEqual(t, oldest, max(len(stored)-room, 0))
		}
		assert.Equal(t, 14, misses, "one for every six images past the limit")
	}
}
