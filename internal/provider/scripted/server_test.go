package scripted_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/llm"
)

// valid holds a request for each API with one call and its result. IMAGE stands for a picture.
var valid = map[llm.API]struct{ path, body string }{
	llm.AnthropicMessages: {"/v1/messages", `{"model":"m","stream":true,"max_tokens":2000,"system":"sys",
		"tools":[{"name":"read","input_schema":{"type":"object"}}],"messages":[
		{"role":"user","content":[{"type":"text","text":"hi"},{"type":"image","source":{"media_type":"image/png","data":"IMAGE"}}]},
		{"role":"assistant","content":[{"type":"tool_use","id":"call00001","name":"read","input":{"a":1}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"call00001","content":"ok"}]}]}`},
	llm.OpenAICompletions: {"/chat/completions", `{"model":"m","stream":true,
		"tools":[{"function":{"name":"read","parameters":{"type":"object"}}}],"messages":[{"role":"system","content":"sys"},
		{"role":"user","content":[{"type":"text","text":"hi"},{"type":"image_url","image_url":{"url":"data:image/png;base64,IMAGE"}}]},
		{"role":"assistant","content":null,"tool_calls":[{"id":"call00001","function":{"name":"read","arguments":"{\"a\":1}"}}]},
		{"role":"tool","tool_call_id":"call00001","content":"ok"}]}`},
	llm.OpenAIResponses: {"/responses", `{"model":"m","stream":true,"store":false,
		"tools":[{"name":"read","parameters":{"type":"object"}}],"input":[{"role":"developer","content":"sys"},
		{"role":"user","content":[{"type":"input_text","text":"hi"},{"type":"input_image","image_url":"data:image/png;base64,IMAGE"}]},
		{"type":"function_call","call_id":"call00001","name":"read","arguments":"{\"a\":1}"},
		{"type":"function_call_output","call_id":"call00001","output":"ok"}]}`},
	llm.GoogleGenerativeAI: {
		"/models/gemini-3:streamGenerateContent?alt=sse",
		`{"systemInstruction":{"parts":[{"text":"sys"}]},
		"tools":[{"functionDeclarations":[{"name":"read","parametersJsonSchema":{"type":"object"}}]}],"contents":[
		{"role":"user","parts":[{"text":"hi"},{"inlineData":{"mimeType":"image/png","data":"IMAGE"}}]},
		{"role":"model","parts":[{"functionCall":{"id":"call00001","name":"read","args":{"a":1}},"thoughtSignature":"skip_thought_signature_validator"}]},
		{"role":"user","parts":[{"functionResponse":{"id":"call00001","name":"read","response":{"output":"ok"}}}]}]}`,
	},
	llm.MistralConversations: {"/v1/chat/completions", `{"model":"m","stream":true,
		"tools":[{"function":{"name":"read","parameters":{"type":"object"}}}],"messages":[{"role":"system","content":"sys"},
		{"role":"user","content":[{"type":"text","text":"hi"},{"type":"image_url","image_url":"data:image/png;base64,IMAGE"}]},
		{"role":"assistant","tool_calls":[{"id":"call00001","function":{"name":"read","arguments":"{\"a\":1}"}}]},
		{"role":"tool","tool_call_id":"call00001","content":"ok"}]}`},
	llm.BedrockConverse: {"/model/m/converse-stream", `{"system":[{"text":"sys"}],
		"toolConfig":{"tools":[{"toolSpec":{"name":"read","inputSchema":{"json":{"type":"object"}}}}]},"messages":[
		{"role":"user","content":[{"text":"hi"},{"image":{"format":"png","source":{"bytes":"IMAGE"}}}]},
		{"role":"assistant","content":[{"toolUse":{"toolUseId":"call00001","name":"read","input":{"a":1}}}]},
		{"role":"user","content":[{"toolResult":{"toolUseId":"call00001","content":[{"text":"ok"}]}}]}]}`},
}

func picture(t *testing.T, width int) string {
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))))
	return base64.StdEncoding.EncodeToString(data.Bytes())
}

func start(t *testing.T) *scripted.Server {
	server := scripted.Start()
	t.Cleanup(server.Close)
	return server
}

func post(
	t *testing.T, server *scripted.Server, api llm.API, body string, without ...string,
) (status int, reply string) {
	body = strings.ReplaceAll(body, "IMAGE", picture(t, 1))
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.BaseURL(api)+valid[api].path,
		strings.NewReader(body))
	require.NoError(t, err)
	req.Header = http.Header{"Authorization": {"Bearer key"}, "Anthropic-Version": {"2023-06-01"}}
	for _, name := range without {
		req.Header.Del(name)
	}
	response, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(data)
}

func TestRequestsLookTheSameOnEveryAPI(t *testing.T) {
	for api, request := range valid {
		server := start(t)
		post(t, server, api, request.body)
		require.Empty(t, server.Rejections())
		got := server.Requests()[0]
		assert.Equal(t, api, got.API)
		assert.Equal(t, "sys", got.System)
		assert.Equal(t, []string{"read"}, got.Tools)
		assert.Equal(t, []scripted.Message{
			{Role: "user", Text: "hi", Images: 1},
			{Role: "assistant", Calls: []scripted.Call{{
				ID: "call00001", Name: "read", Args: map[string]any{"a": 1.0},
			}}},
			{Role: "tool", Text: "ok", CallID: "call00001"},
		}, got.Messages, api)
	}
}

func TestWhatProvidersRefuseIsRefused(t *testing.T) {
	type flaw struct{ old, replacement, reason string }
	whole := picture(t, 100)
	shared := []flaw{
		{`{`, `{"bogus":1,`, "unknown field"},
		{`"hi"`, "\"\xff\"", "UTF-8"},
		{`"hi"`, `"\ud83d"`, "surrogate"},
		{`"call00001"`, `"call00002"`, "answers no open call"},
		{`"call00001"`, `"` + strings.Repeat("c", 200) + `"`, "characters long"},
		{`"name":"read"`, `"name":"re.ad"`, "tool name"},
		{`"type":"object"`, `"type":"string"`, "not of type object"},
		{`IMAGE`, `AAAA`, "corrupt"},
		{`IMAGE`, whole[:len(whole)-28], "corrupt"},
		{`IMAGE`, picture(t, 8001), "8000 pixels"},
		{`png`, `jpeg`, "not image/jpeg"},
	}
	const result = `{"type":"tool_result","tool_use_id":"call00001","content":"ok"}`
	wide := fmt.Sprintf(`{"type":"image","source":{"media_type":"image/png","data":%q}},`, picture(t, 2001))
	own := map[llm.API][]flaw{
		llm.AnthropicMessages: {
			{result, `{"type":"text","text":"x"}`, "not followed at once"},
			{result, result + "," + result, "answers no open call"},
			{result, `{"type":"text","text":"x"},` + result, "not valid here"},
			{result, ``, "content is empty"},
			{`"hi"`, `" "`, "text block is empty"},
			{`"call00001"`, `"c|1"`, "does not match"},
			{`"read","input":`, `"","input":`, "no name"},
			{`{"a":1}`, `"a"`, "no JSON object"},
			{`"content":"ok"`, `"is_error":true`, "is_error"},
			{`{"type":"tool_use"`, `{"type":"thinking","thinking":"hm"},{"type":"tool_use"`, "signature"},
			{`{"type":"text"`, strings.Repeat(`{"type":"text","text":"x","cache_control":{}},`,
				5) + `{"type":"text"`, "cache_control"},
			{`{"type":"text"`, strings.Repeat(wide, 20) + `{"type":"text"`, "2000 pixels"},
			{`IMAGE`, strings.Repeat("A", 5<<20+4), "5 MB"},
			{`{`, `{"thinking":{"type":"enabled","budget_tokens":2000},`, "under max_tokens"},
		},
		llm.OpenAICompletions: {
			{`{"role":"tool"`, `{"role":"user","content":"x"},{"role":"tool"`, "not followed at once"},
			{
				`"tool_calls":[`, `"tool_calls":[{"id":"call00001","function":{"name":"a","arguments":"{}"}},`,
				"used twice",
			},
			{`"call00001"`, `"` + strings.Repeat("c", 41) + `"`, "1 to 40"},
			{`:1}"`, `:1"`, "no JSON object"},
			{`"ok"`, `""`, "content is empty"},
			{`"role":"tool"`, `"role":"system"`, "must come first"},
		},
		llm.OpenAIResponses: {
			{
				`{"type":"function_call",`,
				`{"type":"reasoning","id":"rs_1","encrypted_content":"x"},{"type":"function_call",`, "signature",
			},
			{`{"role":"user"`, `{"type":"reasoning","id":"rs_1"},{"role":"user"`, "following item"},
			{`"call_id"`, `"id":"fc_1_after_rs_1","call_id"`, "required reasoning item"},
			{`"call_id"`, `"id":"call_1","call_id"`, "badly formed"},
			{`{`, `{"max_output_tokens":1,`, "at least 16"},
		},
		llm.GoogleGenerativeAI: {
			{`skip_thought_signature_validator`, `AAAA`, "invalid signature"},
			{`skip_thought_signature_validator`, ``, "missing a thought signature"},
			{`"hi"`, `""`, "empty"},
		},
		llm.MistralConversations: {
			{`"call00001"`, `"call_0001"`, "a-z, A-Z, 0-9"},
			{`{`, `{"stream_options":{},`, "unknown field"},
			{`"role":"assistant"`, `"role":"assistant","reasoning_content":"hm"`, "extra inputs"},
			{`"ok"}`, `"ok"},{"role":"user","content":"x"}`, `role "user" after role "tool"`},
		},
		llm.BedrockConverse: {
			{`"toolConfig"`, `"requestMetadata"`, "toolConfig field must be defined"},
			{`"name":"read"`, `"name":"read","description":""`, "description must have length"},
			{`{"a":1}`, `{"":1}`, "key is empty"},
			{`"hi"`, `" "`, "blank"},
			{`{"toolUse"`, `{"reasoningContent":{"reasoningText":{"text":"hm"}}},{"toolUse"`, "signature"},
		},
	}
	for api, request := range valid {
		server := start(t)
		for i, flaw := range append(own[api], shared...) {
			status, _ := post(t, server, api, strings.Replace(request.body, flaw.old, flaw.replacement, 1))
			require.Equal(t, http.StatusBadRequest, status, "%s: %s", api, flaw.reason)
			assert.Contains(t, server.Rejections()[i], flaw.reason)
		}
		status, _ := post(t, server, api, request.body, "Authorization")
		assert.Equal(t, http.StatusUnauthorized, status)
		assert.Empty(t, server.Requests())
	}
	_, reply := post(t, start(t), llm.AnthropicMessages, valid[llm.AnthropicMessages].body, "Anthropic-Version")
	assert.Contains(t, reply, "anthropic-version")
}

func TestASigV4SignatureMustBeTheServersOwn(t *testing.T) {
	server := start(t)
	body := strings.ReplaceAll(valid[llm.BedrockConverse].body, "IMAGE", picture(t, 1))
	address := server.BaseURL(llm.BedrockConverse) + valid[llm.BedrockConverse].path
	for secret, status := range map[string]int{
		scripted.AWSSecret("id"): http.StatusOK, "another": http.StatusUnauthorized,
	} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body))
		require.NoError(t, err)
		keys, sum := aws.Credentials{AccessKeyID: "id", SecretAccessKey: secret}, fmt.Sprintf("%x",
			sha256.Sum256([]byte(body)))
		require.NoError(t, v4.NewSigner().SignHTTP(t.Context(), keys, req, sum, "bedrock", "us-east-1", time.Now()))
		response, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		response.Body.Close()
		assert.Equal(t, status, response.StatusCode)
	}
}

func TestASignatureHoldsOnlyForItsModelAndItsText(t *testing.T) {
	const api = llm.AnthropicMessages
	server := start(t)
	server.Play(scripted.Step{Thinking: "hm"})
	_, reply := post(t, server, api, valid[api].body)
	_, signature, _ := strings.Cut(reply, `"delta":{"signature":"`)
	signature, _, _ = strings.Cut(signature, `"`)
	signed := strings.Replace(valid[api].body, `{"type":"tool_use"`,
		`{"type":"thinking","thinking":"hm","signature":"`+signature+`"},{"type":"tool_use"`, 1)
	for body, want := range map[string]int{
		signed: http.StatusOK,
		strings.Replace(signed, `"m"`, `"other"`, 1): http.StatusBadRequest,
		strings.Replace(signed, `"hm"`, `"oh"`, 1):   http.StatusBadRequest,
	} {
		status, _ := post(t, start(t), api, body)
		assert.Equal(t, want, status)
	}
}

func TestRequestsWithoutToolsHaveTheirOwnQueue(t *testing.T) {
	const api = llm.OpenAICompletions
	const side = `{"model":"m","stream":true,"messages":[{"role":"user","content":"echo"}]}`
	server := start(t)
	says := func(body, text string) {
		_, reply := post(t, server, api, body)
		assert.Contains(t, reply, `"content":"`+text+`"`)
	}
	server.Play(scripted.Step{Text: "main"})
	server.PlaySide(scripted.Step{Text: "side"})
	says(side, "side")
	says(side, "done")
	server.Respond(func(r scripted.Request) scripted.Step { return scripted.Step{Text: r.Messages[0].Text} })
	says(side, "echo")
	says(valid[api].body, "main")
}
