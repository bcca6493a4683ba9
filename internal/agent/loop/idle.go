package loop

import (
	"strings"

	"archimedes/llm"
)

// maxCorrections is how often in a row a reply that does nothing is sent back.
const maxCorrections = 2

// idle is a way in which a reply neither answers nor acts.
type idle struct {
	// what and advice are for the person, and remedy for the model.
	what, advice, remedy string
}

func (i *idle) correction() *llm.Message {
	return &llm.Message{
		Role: llm.RoleCustom, CustomType: "correction", Display: true,
		Content: llm.Content{llm.Text(i.remedy)}, Timestamp: llm.Now(),
	}
}

// idleness returns nil for a reply that says or does something, and for one that the output limit cut off.
func idleness(reply *llm.Message, tools []string) *idle {
	const goOn = " Go on with the task, or give your answer if it is done."
	text := strings.TrimSpace(reply.Content.Text())
	switch {
	case reply.StopReason != llm.StopDone:
		return nil
	case text == "" && len(reply.Content.Of(llm.BlockThinking)) > 0:
		return &idle{
			"replied with reasoning alone", "Try another thinking level or another model",
			"Your last reply held only reasoning, with no answer and no tool call." + goOn,
		}
	case text == "":
		return &idle{"sent an empty reply", "Try again, or use another model", "Your last reply was empty." + goOn}
	case len(tools) > 0 && spellsCall(text, tools):
		return &idle{
			"wrote a tool call as text, so nothing ran",
			"Check that the server has tool calling turned on for this model",
			"Your last reply spelled out a tool call as text, so nothing ran. " +
				"Make the call again as a real tool call, in exactly the format that you were given for tools.",
		}
	}
	return nil
}
