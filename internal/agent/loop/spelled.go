package loop

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const fence = "```"

var (
	// callMarkup is how chat templates open a call, which servers pass on when they fail to parse it. A tag that
	// words follow is a mention, and one that is indented is code.
	callMarkup = pattern(`(?m)(^ {0,3}|[.:!] ?)(` +
		`(<(\w+:)?(tool_calls?|function_calls?|tool_use|tool_code)>|\[TOOL_(CALLS|REQUEST)\])\s*([\w.-]*[{<\[(]|[\w.-]+$)|` +
		`<function=|<invoke name=|<[|｜](tool|python_tag|DSML|channel\|>\w+ to=))`)
	// taggedCall and functionCall are a whole text that is a call in the tool's own name.
	taggedCall   = pattern(`(?s)^<([\w-]+)[\s>].*(?:</[\w-]+>|/>)$`)
	functionCall = pattern(`(?s)^\[?(?:functions\.)?([\w-]+)(?:\(\s*(?:\w+\s*=|\{).*(?:["'\d\]}]|[Tt]rue|[Ff]alse)[\s,]*\)\]?|\s*\{\s*".*\});?$`)

	jsonOnItsLine  = pattern(`(?m)^(\[?\s*\{)`)
	jsonAfterWords = pattern(`\A[^{]*[.:] (\[?\s*\{)`)
	// jsonName is the name in the outermost object, or in an API's wrapper. Any deeper one is part of an answer's data.
	jsonName = pattern(`^[\[\s]*\{(?:[^{\[]*["'](?:function|function_call|tool_calls?)["']\s*:[\s\[]*\{)*(?:[^{\[]|\{[^{}]*\})*?` +
		`["'](?:name|tool|tool_name|function|action)["']\s*:\s*["'](?:functions\.)?([\w-]+)["']`)
	jsonArgs = pattern(`["'](arguments|parameters|args|input|action_input|tool|tool_name)["']\s*:`)
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// spellsCall reports whether text is a tool call, leads up to one, or opens with a template's markup for one. A call
// that is quoted in a block of code beside other words, or that stands between words, is an example.
func spellsCall(text string, tools []string) bool {
	text = unfence(text)
	if text == "" {
		return false
	}
	closes := strings.ContainsAny(text[len(text)-1:], ">}]") || strings.HasSuffix(text, "};")
	// Most answers end here, before any pattern is compiled.
	if !closes && !strings.HasSuffix(text, ")") && !strings.ContainsAny(text[:1], "<[") {
		return false
	}
	unquoted := func(at []int) bool {
		return at != nil && strings.Count(text[:at[0]], fence)%2 == 0 && strings.Count(text[:at[0]], "~~~")%2 == 0
	}
	namesTool := func(match []string) bool {
		named := func(name string) bool { return strings.EqualFold(name, match[1]) }
		return match != nil && slices.ContainsFunc(tools, named)
	}
	if at := callMarkup().FindStringIndex(text); unquoted(at) && (closes || at[0] == 0) {
		return true
	}
	if namesTool(taggedCall().FindStringSubmatch(text)) || namesTool(functionCall().FindStringSubmatch(text)) {
		return true
	}
	startsCall := func(start *regexp.Regexp) bool {
		at := start.FindStringSubmatchIndex(text)
		if at == nil || !unquoted(at[2:]) {
			return false
		}
		call := text[at[2]:]
		return namesTool(jsonName().FindStringSubmatch(call)) && jsonArgs().MatchString(call)
	}
	return closes && (startsCall(jsonOnItsLine()) || startsCall(jsonAfterWords()))
}

// unfence returns the first block of a text that is nothing but blocks of code, and otherwise the text.
func unfence(text string) string {
	pieces := strings.Split(text, fence)
	for i := 0; i < len(pieces); i += 2 {
		if strings.TrimSpace(pieces[i]) != "" {
			return text
		}
	}
	if len(pieces) == 1 {
		return text
	}
	const language = "abcdefghijklmnopqrstuvwxyz_"
	first, rest, _ := strings.Cut(pieces[1], "\n")
	if strings.Trim(strings.ToLower(first), language+" \r") == "" {
		return strings.TrimSpace(rest)
	}
	return strings.TrimSpace(pieces[1])
}
