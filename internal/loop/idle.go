package loop

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/llm"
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
		Role: llm.RoleCustom, CustomType: "correction", Display: true, Content: llm.Content{llm.Text(i.remedy)}, Timestamp: llm.Now(),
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
	case len(tools) > 0 && endsInCall(text, tools):
		return &idle{
			"wrote a tool call as text, so nothing ran", "Check that the server has tool calling turned on for this model",
			"Your last reply spelled out a tool call as text, so nothing ran. " +
				"Make the call again as a real tool call, in exactly the format that you were given for tools.",
		}
	}
	return nil
}

var (
	// callMarkup is how chat templates open a call, which servers pass on when they fail to parse it.
	callMarkup = pattern(`(?m)(^|[.:!] ?)[ \t]*(<(\w+:)?(tool_calls?|function_calls?|tool_use|tool_code)>|<function=|<invoke name=|` +
		`\[TOOL_(CALLS|REQUEST)\]|<[|｜](tool|python_tag|DSML|channel\|>\w+ to=))`)
	// namedCall is a call in the tool's own name: as a tag, or as a function with named arguments or an object.
	namedCall = pattern(`^(?:<([\w-]+)[\s>]|\[?(?:functions\.)?([\w-]+)(?:\(\s*(?:\w+\s*=|\{)|\s*\{\s*"))`)
	jsonStart = pattern(`(?m)^\[?\s*\{`)
	jsonName  = pattern(`["'](?:name|tool|tool_name|function|action)["']\s*:\s*["'](?:functions\.)?([\w-]+)["']`)
	jsonArgs  = pattern(`["'](arguments|parameters|args|input|action_input|tool|tool_name)["']\s*:`)
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// endsInCall reports whether text is a tool call, or leads up to one. A call that is quoted in a block of code beside
// other words, or that words follow, is an example.
func endsInCall(text string, tools []string) bool {
	const fence = "```"
	if strings.HasPrefix(text, fence) && strings.HasSuffix(text, fence) && strings.Count(text, fence) == 2 {
		_, text, _ = strings.Cut(strings.TrimSuffix(text, fence), "\n")
		text = strings.TrimSpace(text)
	}
	// Most answers end here, before any pattern is compiled.
	if text == "" || !strings.ContainsAny(text[len(text)-1:], ">}])") {
		return false
	}
	unquoted := func(at []int) bool { return at != nil && strings.Count(text[:at[0]], fence)%2 == 0 }
	namesTool := func(match []string) bool {
		return match != nil && slices.ContainsFunc(tools, func(name string) bool {
			return strings.EqualFold(name, strings.Join(match[1:], ""))
		})
	}
	if !strings.HasSuffix(text, ")") && unquoted(callMarkup().FindStringIndex(text)) || namesTool(namedCall().FindStringSubmatch(text)) {
		return true
	}
	at := jsonStart().FindStringIndex(text)
	return unquoted(at) && !strings.HasSuffix(text, ")") &&
		namesTool(jsonName().FindStringSubmatch(text[at[0]:])) && jsonArgs().MatchString(text[at[0]:])
}
