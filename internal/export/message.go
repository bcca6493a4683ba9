package export

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
)

func (p *page) message(m *llm.Message) {
	switch {
	case m.Role == llm.RoleUser || m.Role == llm.RoleCustom && m.Display:
		p.printf(`<section class="user"><p>%s</p>`, m.Content.Text())
		p.images(m.Content)
		p.printf("</section>\n")
	case m.Role == llm.RoleAssistant:
		p.reply(m)
	case m.Role == llm.RoleToolResult:
		p.result(m)
	case m.Role == llm.RoleBashExecution:
		p.openTool("!", m.Command, m.Cancelled || m.ExitCode != nil && *m.ExitCode != 0)
		p.printf("<pre>%s</pre></details>\n", m.Output)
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
			p.calls[block.ID] = block
		case block.Thinking != "":
			p.aside("Thinking", block.Thinking)
		case block.Text != "":
			p.printf(`<section class="reply">`)
			p.markdown.render(p, block.Text)
			p.printf("</section>\n")
		}
	}
	if m.Failed() {
		p.printf(`<p class="error">%s</p>`+"\n", m.ErrorMessage)
	}
}

func (p *page) aside(heading, text string) {
	p.printf(`<details class="aside"><summary>%s</summary>`, heading)
	p.markdown.render(p, text)
	p.printf("</details>\n")
}

func (p *page) result(m *llm.Message) {
	call := p.calls[m.ToolCallID]
	var args struct {
		Command string `json:"command"`
		Pattern string `json:"pattern"`
		Path    string `json:"path"`
	}
	var details struct {
		Diff string `json:"diff"`
	}
	_, _ = jsonx.Unmarshal(call.Arguments, &args), jsonx.Unmarshal(m.Details, &details)

	p.openTool(m.ToolName, strings.TrimSpace(args.Command+" "+args.Pattern+" "+args.Path), m.IsError)
	if details.Diff != "" {
		p.diff(details.Diff)
	} else if pretty, err := jsontext.AppendFormat(nil, call.Arguments, jsonx.Options, jsontext.WithIndent("  ")); err == nil {
		p.printf(`<pre class="arguments">%s</pre>`, string(pretty))
	}
	p.printf("<pre>%s</pre>", m.Content.Text())
	p.images(m.Content)
	p.printf("</details>\n")
}

func (p *page) openTool(name, subject string, failed bool) {
	outcome := map[bool]string{false: "ok", true: "failed"}[failed]
	p.printf(`<details class="tool %s"><summary title="%[1]s"><b>%s</b> %s</summary>`, outcome, name, subject)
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
