package export

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func (p *page) message(m *llm.Message) {
	switch {
	case m.Role == llm.RoleUser:
		p.unanswered()
		p.printf(`<section class="user"><p>%s</p>`, m.Content.Text())
		p.images(m.Content)
		p.printf("</section>\n")
	case m.Role == llm.RoleCustom && m.Display:
		p.printf(`<section class="notice"><b>%s</b>`, m.CustomType)
		p.markdown.render(p, m.Content.Text())
		p.images(m.Content)
		p.printf("</section>\n")
	case m.Role == llm.RoleAssistant:
		p.unanswered()
		p.reply(m)
	case m.Role == llm.RoleToolResult:
		p.result(m)
	case m.Role == llm.RoleBashExecution:
		p.openTool("!", m.Command, m.Cancelled || m.ExitCode != nil && *m.ExitCode != 0)
		p.output(m.Output)
		p.printf("</details>\n")
	case m.Role == llm.RoleCompactionSummary:
		p.aside("Earlier messages were compacted", m.Summary)
	case m.Role == llm.RoleBranchSummary:
		p.aside("Notes on the branch that was left", m.Summary)
	}
}

func (p *page) reply(m *llm.Message) {
	for _, block := range m.Content {
		switch {
		case block.Type == llm.BlockToolCall:
			p.waiting = append(p.waiting, block)
		case block.Thinking != "":
			p.aside("Thinking", block.Thinking)
		case block.Text != "":
			p.printf(`<section class="reply">`)
			p.markdown.render(p, block.Text)
			p.printf("</section>\n")
		}
	}
	if m.Failed() {
		p.unanswered()
	}
	switch m.StopReason {
	case llm.StopError:
		p.printf(`<p class="error">%s</p>`+"\n", cmp.Or(m.ErrorMessage, "The request failed."))
	case llm.StopAborted:
		p.printf(`<p class="error">Stopped.</p>` + "\n")
	}
}

func (p *page) aside(heading, text string) {
	p.printf(`<details class="aside"><summary>%s</summary>`, heading)
	p.markdown.render(p, text)
	p.printf("</details>\n")
}

func (p *page) result(m *llm.Message) {
	call := llm.Block{Name: m.ToolName}
	if at := slices.IndexFunc(p.waiting, func(call llm.Block) bool { return call.ID == m.ToolCallID }); at >= 0 {
		call = p.waiting[at]
		p.waiting = slices.Delete(p.waiting, at, at+1)
	}
	p.call(call, m)
}

// unanswered shows the calls that a crash or an abort left without a result.
func (p *page) unanswered() {
	for _, call := range p.waiting {
		p.call(call, &llm.Message{IsError: true, Content: llm.Content{llm.Text("This call has no result.")}})
	}
	p.waiting = nil
}

func (p *page) call(call llm.Block, result *llm.Message) {
	var args struct {
		Command string `json:"command"`
		Pattern string `json:"pattern"`
		Path    string `json:"path"`
	}
	var details struct {
		Diff string `json:"diff"`
	}
	_ = jsonx.Unmarshal(call.Arguments, &args)
	_ = jsonx.Unmarshal(result.Details, &details)

	p.openTool(call.Name, strings.Join(strings.Fields(args.Command+" "+args.Pattern+" "+args.Path), " "),
		result.IsError)
	if details.Diff != "" {
		p.diff(details.Diff)
	} else {
		p.arguments(call.Arguments)
	}
	p.output(result.Content.Text())
	p.images(result.Content)
	p.printf("</details>\n")
}

// openTool marks a failure in words as well as in colour.
func (p *page) openTool(name, subject string, failed bool) {
	if failed {
		p.printf(`<details class="tool failed"><summary><b>%s</b> <em>failed</em> %s</summary>`, name, subject)
	} else {
		p.printf(`<details class="tool ok"><summary><b>%s</b> %s</summary>`, name, subject)
	}
}

// arguments lists them in the model's order. A string is unquoted, so that a script or a file reads as one.
func (p *page) arguments(object jsonx.Value) {
	members := jsontext.NewDecoder(bytes.NewReader(object), jsonx.Options)
	if opening, _ := members.ReadToken(); opening.Kind() != '{' || members.PeekKind() != '"' {
		return
	}
	p.printf(`<dl class="arguments">`)
	for members.PeekKind() == '"' {
		name, _ := members.ReadToken()
		p.printf("<dt>%s</dt>", name.String())
		value, _ := members.ReadValue()
		text := string(value)
		if value.Kind() == '"' {
			_ = jsonx.Unmarshal(value, &text)
		}
		p.printf("<dd>%s</dd>", text)
	}
	p.printf("</dl>")
}

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;:]*[mK]") })

func (p *page) output(text string) {
	if text != "" {
		p.printf("<pre>%s</pre>", colourCode().ReplaceAllString(text, ""))
	}
}

func (p *page) diff(diff string) {
	p.printf(`<pre class="diff">`)
	for line := range strings.Lines(diff) {
		switch line[0] {
		case '+':
			p.printf("<ins>%s</ins>", line)
		case '-':
			p.printf("<del>%s</del>", line)
		default:
			p.printf("%s", line)
		}
	}
	p.printf("</pre>")
}

func (p *page) images(content llm.Content) {
	for _, image := range content.Of(llm.BlockImage) {
		p.printf(`<img alt="An attached image" src="data:%s;base64,%s">`, image.MimeType, image.Data)
	}
}
