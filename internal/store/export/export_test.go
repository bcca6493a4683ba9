package export_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"archimedes/internal/store/export"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func add(t *testing.T, s *session.Session, messages ...*llm.Message) {
	for _, message := range messages {
		require.NoError(t, s.Append(session.MessageEntry(message)))
	}
}

func render(t *testing.T, s *session.Session) *html.Node {
	path := filepath.Join(t.TempDir(), "page.html")
	require.NoError(t, export.HTML(s, path))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	page, err := html.Parse(strings.NewReader(string(text)))
	require.NoError(t, err)
	return page
}

func find(root *html.Node, tag string) (found []*html.Node) {
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && node.Data == tag {
			found = append(found, node)
		}
	}
	return found
}

func textOf(root *html.Node) string {
	var words []string
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			words = append(words, strings.Fields(node.Data)...)
		}
	}
	return strings.Join(words, " ")
}

// everywhere returns a session with the text in every place that is shown.
func everywhere(t *testing.T, text string) *session.Session {
	s := session.New(session.Spec{WorkDir: text})
	content := llm.Content{llm.Text(text), llm.Image(text, text)}
	object := jsonx.MustMarshal(map[string]any{
		text: []string{text}, "command": text, "diff": "+" + text + "\n-" + text + "\n " + text,
	})
	call := llm.Block{Type: llm.BlockToolCall, ID: "a", Name: text, Arguments: object}
	add(t, s,
		&llm.Message{Role: llm.RoleUser, Content: content},
		&llm.Message{
			Role: llm.RoleAssistant, Model: text, StopReason: llm.StopError, ErrorMessage: text,
			Content: llm.Content{{Type: llm.BlockThinking, Thinking: text}, llm.Text(text), call, call},
		},
		&llm.Message{Role: llm.RoleToolResult, ToolCallID: "a", Content: content, Details: object},
		&llm.Message{Role: llm.RoleToolResult, ToolName: text},
		&llm.Message{Role: llm.RoleBashExecution, Command: text, Output: text},
		&llm.Message{Role: llm.RoleCustom, CustomType: text, Content: content, Display: true},
	)
	for _, kind := range []session.Kind{
		session.KindCompaction, session.KindBranchSummary, session.KindLabel, session.KindInfo,
	} {
		require.NoError(t, s.Append(&session.Entry{
			Link: session.Link{Kind: kind}, Summary: text, Label: text, Name: text, TargetID: s.Leaf().ID,
		}))
	}
	return s
}

func FuzzNothingBecomesMarkupAScriptOrARemoteLoad(f *testing.F) {
	for _, text := range []string{
		`</title></style></pre></details><script>alert(1)</script>`,
		`"><img src=x onerror=alert(1)>`,
		`" onload="alert(1)`,
		"<iframe src=//example.com>\n\n<!-- open",
		`![pixel](https://example.com/p.png "title") ![][r]` + "\n\n[r]: //example.com/q.png",
		`[a](javascript:alert(1)) [b](JaVaScRiPt&colon;x) <javascript:x> [c](<java	script:x>) ` +
			`[d](&#1;javascript:x) [e](data:text/html,x)`,
		"```\"><script>\n<b>\n```\n\n| <i> |\n|:-:|\n| %s %d |\n\n- [x] done",
		"\x00\x1b[31m\xff",
	} {
		f.Add(text)
	}
	tags := strings.Fields("header main section details summary span b em strong p pre code ins del img dl dt dd " +
		"h1 h2 h3 h4 h5 h6 a ul ol li blockquote hr br table thead tbody tr th td input")
	harmless := strings.Fields("class alt title start align type checked disabled")
	f.Fuzz(func(t *testing.T, text string) {
		page := render(t, everywhere(t, text))
		require.Len(t, find(page, "style"), 1)
		require.Empty(t, find(page, "script"))
		require.Len(t, find(page, "img"), 3, "those that were attached")
		for node := range find(page, "body")[0].Descendants() {
			if node.Type != html.TextNode {
				require.Contains(t, tags, node.Data)
			}
			for _, attribute := range node.Attr {
				switch attribute.Key {
				case "src":
					require.Regexp(t, `^data:`, attribute.Val)
				case "href":
					require.NotRegexp(t, `(?i)[\x00-\x20]|^(javascript:|vbscript:|file:|data:text)`, attribute.Val)
				case "style":
					require.Regexp(t, `^text-align: ?\w+$`, attribute.Val)
				default:
					require.Contains(t, harmless, attribute.Key)
				}
			}
		}
	})
}

func TestHTMLAndImagesInMarkdownStayReadable(t *testing.T) {
	s := session.New(session.Spec{})
	add(t, s, &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{
		llm.Text("A Vec<T> ![chart](https://example.com/c.png)\n\n<div>\nblock\n</div>"),
	}})
	assert.Equal(t, "A Vec<T> chart (image: https://example.com/c.png) <div> block </div>",
		textOf(find(render(t, s), "main")[0]))
}

func TestEveryCallAndBranchIsShownAndNothingHidden(t *testing.T) {
	call := func(id string) llm.Block {
		return llm.Block{
			Type: llm.BlockToolCall, ID: id, Name: "bash", Arguments: jsonx.Value(`{"command":"run\t` + id + `"}`),
		}
	}
	result := func(text string) *llm.Message {
		return &llm.Message{Role: llm.RoleToolResult, ToolCallID: "a", Content: llm.Content{llm.Text(text)}}
	}
	s := session.New(session.Spec{})
	add(t, s, &llm.Message{Role: llm.RoleCustom, Content: llm.Content{llm.Text("hidden")}},
		&llm.Message{
			Role: llm.RoleAssistant, Content: llm.Content{call("a"), call("b")}, Usage: &llm.Usage{Input: 1_002_003},
		})
	fork := s.Leaf()
	add(t, s, result("\x1b[1;31mactive\x1b[0m"))
	leaf := s.Leaf()
	s.MoveTo(fork)
	add(t, s, result("left"))
	s.MoveTo(fork)
	require.NoError(t, s.Append(&session.Entry{Link: session.Link{Kind: session.KindModelChange}}))
	s.MoveTo(leaf)

	page := render(t, s)
	const a, b = "bash run a command run a ", " bash failed run b command run b This call has no result."
	assert.Equal(t, "Another branch "+a+"left"+b, textOf(find(page, "details")[0]))
	assert.Equal(t, "Another branch "+a+"left"+b+" "+a+"active"+b, textOf(find(page, "main")[0]))
	assert.Contains(t, textOf(find(page, "header")[0]), "1,002,003 tokens")
}

func TestExportRefusesAnEmptySessionAndOverwritesNone(t *testing.T) {
	s := session.New(session.Spec{Dir: t.TempDir()})
	defer s.Close()
	require.ErrorContains(t, export.HTML(s, s.Path()), "nothing to export")
	add(t, s, llm.UserMessage(llm.Text("hello")))
	require.ErrorContains(t, export.HTML(s, s.Path()), "is not overwritten")
	_, err := session.Read(s.Path())
	assert.NoError(t, err)
	assert.Equal(t, "archimedes-session-b.html", export.DefaultName(session.New(session.Spec{ID: "../a/b"})))
}
