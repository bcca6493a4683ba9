package history

import (
	"fmt"
	"strings"

	"archimedes/llm"
)

// userContent returns a message of any role but assistant and tool result in the user's voice, or nil if it is not
// for the model. System messages record Pi's own prompt, for which ours stands.
func userContent(message *llm.Message) llm.Content {
	var text string
	switch message.Role {
	case llm.RoleUser, llm.RoleCustom:
		if message.Brief != "" {
			// As a message of its own, it would break the templates that want turns to alternate. Some servers join
			// blocks with nothing between them.
			return append(llm.Content{llm.Text(message.Brief + "\n")}, message.Content...)
		}
		return message.Content
	case llm.RoleBashExecution:
		if message.ExcludeFromContext {
			return nil
		}
		text = describeCommand(message)
	case llm.RoleCompactionSummary:
		text = "Earlier messages were replaced by these notes on them:\n\n<summary>\n" + message.Summary +
			"\n</summary>"
	case llm.RoleBranchSummary:
		text = "The conversation took another path from here and came back. Notes on that path:\n\n<summary>\n" +
			message.Summary + "\n</summary>"
	default:
		return nil
	}
	return llm.Content{llm.Text(text)}
}

// describeCommand keeps the layout that Pi's RPC documents.
func describeCommand(m *llm.Message) string {
	text := fmt.Sprintf("Ran `%s`\n```\n%s\n```", m.Command, strings.TrimSuffix(m.Output, "\n"))
	if m.Cancelled {
		text += "\nThe user stopped it."
	} else if m.ExitCode != nil && *m.ExitCode != 0 {
		text += fmt.Sprintf("\nExit code %d.", *m.ExitCode)
	}
	if m.FullOutputPath != "" {
		text += "\nOnly the end is shown; all of it is in " + m.FullOutputPath
	}
	return text
}

// input cleans the content of a user message or tool result. It returns nil if nothing is left.
func (b *Builder) input(stored llm.Content) (content llm.Content) {
	images := 0
	for _, block := range stored {
		switch {
		case block.Type == llm.BlockText && !blank(block.Text):
			content = append(content, llm.Text(validText(block.Text)))
		case block.Type == llm.BlockImage:
			images++
			content = append(content, b.image(block, images)...)
		}
	}
	return content
}
