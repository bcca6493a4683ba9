//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// difference is a way in which our requests are meant to differ from Pi's. docs/reference/wire-apis.md lists them.
type difference struct {
	// providers is "" for all of them.
	providers string
	// pattern matches a whole line of what compare returns.
	pattern string
	reason  string
}

var intendedDifferences = []difference{
	{"", `header\.User-Agent: "(aws-sdk-js.* )?pi/.*" -> "archimedes/.*"`, "we use no other product's identity"},
	{"", `header\.(Accept-Language|Connection|Sec-Fetch-Mode): .* -> absent`, "Node adds them"},
	{"", `header\.Accept-Encoding: ("gzip, deflate"|absent) -> "gzip"`, "what Node and Go decompress"},
	{"", `header\.Content-Length: "\d+" -> "\d+"`, "it follows from the body"},
	{"completions messages responses foundry", `header\.X-Stainless-[\w-]+: .* -> absent`, "the vendor's SDK adds them"},
	{"messages", `header\.Anthropic-Dangerous-Direct-Browser-Access: "true" -> absent`, "the vendor's SDK adds it"},
	{"gemini vertex", `header\.X-Goog-Api-Client: .* -> absent`, "the vendor's SDK adds it"},
	{"bedrock", `header\.(Amz-Sdk-[\w-]+|X-Amz-User-Agent): .* -> absent`, "the vendor's SDK adds them"},
	{"gemini vertex bedrock", `header\.Accept: ("\*/\*"|absent) -> "application/json"`, "we send one value to these APIs; Pi leaves Node's"},

	{"", `body\.\S+: "You are a coding assistant running inside pi.*" -> ".+"`, "our own system prompt"},
	{"", `body\.(toolConfig\.)?tools\.\S+\.description: (".*"|absent) -> (".+"|absent)`, "our own words, and none for a plain parameter"},
	{"", `body\.\S+: "Read image file \[image/png\]" -> "\S+ is an image \(image/png\)\."`, "our own words"},
	{"completions", `body\.\S+: "Attached image\(s\) from tool result:" -> "Images from the tool results above, in order:.+"`, "our own words"},
	{"", `body\.(toolConfig\.)?tools\.\S+\.(offset|limit)\.type: ("number"|absent) -> "integer"`, "lines are counted in whole numbers"},
	{"", `body\.(toolConfig\.)?tools\.\S+\.replaceAll: absent -> .*`, "our edit can replace every match"},
	{"", `body\.\S+: ".*</file>\\nWhat is this\?" -> ".*</file>\\n\\nWhat is this\?"`, "a blank line sets an @file off from the message"},
	{"responses", `body\.input\.0\.role: "developer" -> "system"`, "every server takes the system role"},
	{"foundry", `body\.tools\.\S+\.(strict|additionalProperties|anyOf|required\.\d|timeout\.type): .*`, "we do not ask for strict sampling"},
	{"plateforme", `body\.\S+\.(prefix: false|strict: false|index: 0) -> absent`, "they are the defaults"},
	{"plateforme", `body\.\S+: "Four equal sides\." -> "Four equal sides\.\\n"`, "a result is sent as it is"},
}

func TestRequestsDifferFromPisOnlyAsIntended(t *testing.T) {
	slow(t)
	onEach(t, wireProviders(), func(t *testing.T, provider string) {
		theirs, ours := recordConversation(t, pi, provider), recordConversation(t, archimedes, provider)
		var found []string
		for i := range theirs {
			found = append(found, compare("", theirs[i], ours[i])...)
		}
		for _, intended := range intendedDifferences {
			if intended.providers == "" || strings.Contains(intended.providers, provider) {
				before := len(found)
				found = slices.DeleteFunc(found, regexp.MustCompile("^(?:"+intended.pattern+")$").MatchString)
				assert.Less(t, len(found), before, "no longer a difference: %s (%s)", intended.pattern, intended.reason)
			}
		}
		slices.Sort(found)
		for _, line := range slices.Compact(found) {
			t.Errorf("unintended: %.400s", line)
		}
	})
}

func TestSignedThinkingPassesBetweenPiAndUs(t *testing.T) {
	slow(t)
	onEach(t, wireProviders(), func(t *testing.T, provider string) {
		for _, agents := range [][2]program{{pi, archimedes}, {archimedes, pi}} {
			w := newWireWorld(t)
			w.thinkAndRead(agents[0], provider)
			w.model.Play(say("Still a square."))
			assert.Equal(t, "Still a square.\n", w.answerOf(agents[1], "-c", "And now?"))

			require.Len(t, w.sessions(), 1)
			asked := w.conversation()
			begun, continued := asked[len(asked)-2], asked[len(asked)-1]
			assert.Equal(t, wireProviders()[provider], continued.API)
			assert.Equal(t, []string{"I should look.", "One is a picture.", "They want brevity."}, thoughts(continued))
			// The server refuses a signature that it did not issue, so it is enough to see that none is lost.
			signatures := regexp.MustCompile(`"(signature|encrypted_content|thoughtSignature)":"[\w+/]{43}="`)
			before, after := signatures.FindAllString(string(begun.Body), -1), signatures.FindAllString(string(continued.Body), -1)
			if provider != "completions" && provider != "plateforme" {
				require.Len(t, before, 2)
				require.Len(t, after, 3)
				assert.Equal(t, before, after[:2])
			}
		}
	})
}

func TestAConversationMovesThroughEveryProvider(t *testing.T) {
	w := newWireWorld(t)
	w.writePictureAndNotes()
	c := w.rpc(archimedes, "--thinking", "medium")
	// Each provider is visited twice, so it meets its own signatures among those of the others.
	names := slices.Sorted(maps.Keys(wireProviders()))
	for turn, provider := range append(names, names...) {
		c.do("set_model", "provider", provider, "modelId", "m")
		w.model.Play(readsPictureAndNotes(), scripted.Step{Thinking: "Now to answer.", Text: fmt.Sprint("Answer ", turn)})
		c.prompt(fmt.Sprint("Question ", turn))
		require.Equal(t, fmt.Sprint("Answer ", turn), at(c.do("get_last_assistant_text"), "text"))

		request := w.lastRequest()
		assert.Equal(t, wireProviders()[provider], request.API)
		var calls, images int
		for _, message := range request.Messages {
			calls, images = calls+len(message.Calls), images+message.Images
		}
		assert.Equal(t, 2*(turn+1), calls, provider)
		assert.Equal(t, turn+1, images, provider)
		for earlier := range turn {
			assert.Contains(t, string(request.Body), fmt.Sprint("Answer ", earlier), provider)
		}
	}
	assert.Zero(t, c.quit())
}

func onEveryProvider(t *testing.T, test func(t *testing.T, provider string)) {
	onEach(t, providers, test)
}

func onEach(t *testing.T, providers map[string]llm.API, test func(t *testing.T, provider string)) {
	t.Parallel()
	for _, provider := range slices.Sorted(maps.Keys(providers)) {
		t.Run(provider, func(t *testing.T) { test(t, provider) })
	}
}

// wireProviders adds the APIs of the clouds, which tests of other things can do without.
func wireProviders() map[string]llm.API {
	all := map[string]llm.API{
		"bedrock": llm.BedrockConverse, "vertex": llm.GoogleVertex, "foundry": llm.AzureResponses, "plateforme": llm.MistralConversations,
	}
	maps.Copy(all, providers)
	return all
}

func newWireWorld(t *testing.T) *world {
	w := newWorld(t)
	w.modelsOf(wireProviders(), object{"name": "Claude Sonnet 4.5"}) // Bedrock goes by the name.
	w.env = append(w.env, "AWS_BEDROCK_FORCE_HTTP1=1", "AWS_EC2_METADATA_DISABLED=true", "METADATA_SERVER_DETECTION=none")
	return w
}

func (w *world) writePictureAndNotes() {
	var picture bytes.Buffer
	require.NoError(w.t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	w.write("square.png", picture.String())
	w.write("notes.txt", "Four equal sides.\n")
}

func readsPictureAndNotes() scripted.Step {
	return scripted.Step{Thinking: "I should look.", Text: "Reading both.", Calls: []scripted.Call{
		{Name: "read", Args: object{"path": "square.png"}}, {Name: "read", Args: object{"path": "notes.txt"}},
	}}
}

// answerOf runs an agent in print mode, which must succeed, and returns its answer.
func (w *world) answerOf(agent program, args ...string) string {
	w.t.Helper()
	got := w.pipe(agent, "", append([]string{"-p"}, args...)...)
	require.Zero(w.t, got.code, got.stderr)
	return got.stdout
}

// thinkAndRead holds a conversation of two prompts, with thinking, two images and parallel calls.
func (w *world) thinkAndRead(agent program, provider string) {
	w.writePictureAndNotes()
	w.model.Play(
		readsPictureAndNotes(),
		scripted.Step{Thinking: "One is a picture.", Text: "It is a square."},
		scripted.Step{Thinking: "They want brevity.", Text: "A square."},
	)
	answer := w.answerOf(agent, "--no-extensions", "--tools", "read,bash,edit,write", "--model", provider+"/m",
		"--thinking", "medium", "--session-id", "shapes", "--name", "Shapes", "@square.png", "What is this?", "Shorter, please.")
	require.Equal(w.t, "A square.\n", answer)
}

// conversation returns the requests that were not for a title or a summary.
func (w *world) conversation() []scripted.Request {
	return slices.DeleteFunc(w.model.Requests(), func(r scripted.Request) bool { return len(r.Tools) == 0 })
}

func thoughts(request scripted.Request) (all []string) {
	for _, message := range request.Messages {
		if message.Thinking != "" {
			all = append(all, message.Thinking)
		}
	}
	return all
}

// recordConversation returns the headers and the body of each request that an agent sends in thinkAndRead.
func recordConversation(t *testing.T, agent program, provider string) (requests []object) {
	w := newWireWorld(t)
	w.thinkAndRead(agent, provider)
	for _, request := range w.model.Requests() {
		var body any
		require.NoError(t, json.Unmarshal(bytes.ReplaceAll(request.Body, []byte(w.home), []byte("~")), &body))
		header := object{}
		for name, values := range request.Header {
			header[name] = strings.Join(values, ", ")
		}
		requests = append(requests, object{"header": header, "body": body})
	}
	require.Len(t, requests, 3)
	return requests
}

// compare returns a line "path: theirs -> ours" for each place where two values differ.
func compare(path string, theirs, ours any) (lines []string) {
	left, right := members(theirs), members(ours)
	if left == nil || reflect.TypeOf(theirs) != reflect.TypeOf(ours) {
		if reflect.DeepEqual(theirs, ours) {
			return nil
		}
		return []string{fmt.Sprintf("%s: %s -> %s", path[1:], shown(theirs), shown(ours))}
	}
	either := maps.Clone(left)
	maps.Copy(either, right)
	for name := range either {
		lines = append(lines, compare(path+"."+name, member(left, name), member(right, name))...)
	}
	return lines
}

// absent is a member that is not there, which is not the same as null.
type absent struct{}

func member(container object, name string) any {
	if value, ok := container[name]; ok {
		return value
	}
	return absent{}
}

// members returns an object as it is, a list by its indexes, and nil for anything else.
func members(value any) object {
	container, _ := value.(object)
	if list, ok := value.([]any); ok {
		container = object{}
		for i, element := range list {
			container[fmt.Sprint(i)] = element
		}
	}
	return container
}

func shown(value any) string {
	if _, ok := value.(absent); ok {
		return "absent"
	}
	return string(jsonx.MustMarshal(value))
}
