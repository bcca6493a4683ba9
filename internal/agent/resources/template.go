package resources

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"archimedes/protocol"
)

// Template is a prompt that a slash command stands for.
type Template struct {
	Name, Description string
	// ArgumentHint is for completion to show, such as "<file> [focus]".
	ArgumentHint string
	Source       protocol.SourceInfo
	body         string
}

func readTemplate(source protocol.SourceInfo) (Template, string, error) {
	file, err := readMarkdown(source.Path)
	firstLine, _, _ := strings.Cut(file.body, "\n")
	if short := fmt.Sprintf("%.60s", firstLine); short != firstLine {
		firstLine = short + "..."
	}
	template := Template{
		Name: TemplateName(source.Path), Description: cmp.Or(file.fields["description"], firstLine),
		ArgumentHint: file.fields["argument-hint"], Source: source, body: withOurPlaceholders(file.body),
	}
	return template, template.Name, err
}

// Expand replaces the command of a skill or template by its text. Any other text comes back as it is.
func (s *Set) Expand(text string) (string, error) {
	name, arguments := protocol.SplitCommand(text)
	for _, template := range s.Templates {
		if name == template.Name {
			return substitute(template.body, indentation(text, name)+arguments), nil
		}
	}
	for _, skill := range s.Skills {
		if skill.Name == strings.TrimPrefix(name, SkillPrefix) {
			return skill.invoke(arguments)
		}
	}
	return text, nil
}

// Expands reports whether a template or a skill answers to a slash command.
func (s *Set) Expands(name string) bool {
	return slices.ContainsFunc(s.Templates, func(t Template) bool { return t.Name == name }) ||
		slices.ContainsFunc(s.Skills, func(skill Skill) bool { return skill.Name == name })
}

// indentation returns that of a command's arguments, if they start on a line of their own.
func indentation(command, name string) string {
	rest := strings.TrimRightFunc(strings.TrimPrefix(command, "/"+name), unicode.IsSpace)
	blank := rest[:len(rest)-len(strings.TrimLeftFunc(rest, unicode.IsSpace))]
	if at := strings.LastIndexByte(blank, '\n'); at >= 0 {
		return blank[at+1:]
	}
	return ""
}

// SplitArguments splits at white space. A quote groups only if it opens an argument and is closed, so the
// apostrophe in "doesn't" is text.
func SplitArguments(text string) []string {
	arguments, _ := splitWithTails(text)
	return arguments
}

// splitWithTails also returns, for each argument, the text from there on as it was typed.
func splitWithTails(text string) (arguments, tails []string) {
	unclosed := map[byte]bool{} // spares a search to the end for each stray quote
	for {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		if text == "" {
			return arguments, tails
		}
		tails = append(tails, text)
		quoted := ""
		if quote := text[0]; (quote == '"' || quote == '\'') && !unclosed[quote] {
			end := closingQuote(text)
			unclosed[quote] = end < 0
			if end > 0 {
				quoted, text = strings.ReplaceAll(text[1:end], `\`+text[:1], text[:1]), text[end+1:]
			}
		}
		end := strings.IndexFunc(text, unicode.IsSpace)
		if end < 0 {
			end = len(text)
		}
		arguments, text = append(arguments, quoted+text[:end]), text[end:]
	}
}

func closingQuote(text string) int {
	for at := 1; at < len(text); at++ {
		if text[at] == text[0] && text[at-1] != '\\' {
			return at
		}
	}
	return -1
}

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const which = `(\d+|@|ARGUMENTS)`
	return regexp.MustCompile(`\$(?:` + which + `|\{` + which + `:-([^}]*)\}|\{@:(\d+)(?::(\d+))?\})`)
})

// substitute fills in $1, $@, $ARGUMENTS, ${1:-default} and ${@:FROM:COUNT}. What it puts in is not read again.
// What was typed after the last argument that they take follows the body.
func substitute(body, typed string) string {
	if typed != "" && !placeholder().MatchString(body) {
		return body + "\n\n" + typed
	}
	arguments, tails := splitWithTails(typed)
	taken := 0
	span := func(from, count int) string {
		from = min(max(from, 1)-1, len(arguments))
		end := from + min(count, len(arguments)-from)
		if end > from {
			taken = max(taken, end)
		}
		return strings.Join(arguments[from:end], " ")
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // too large reads as the largest
		return n
	}
	filled := placeholder().ReplaceAllStringFunc(body, func(match string) string {
		groups := placeholder().FindStringSubmatch(match)
		which, fallback, from, count := groups[1]+groups[2], groups[3], groups[4], groups[5]
		switch {
		case count != "":
			return span(number(from), number(count))
		case from != "":
			return span(number(from), len(arguments))
		case which == "@" || which == "ARGUMENTS":
			taken = len(arguments)
			return cmp.Or(typed, fallback)
		case number(which) == 0:
			return fallback
		}
		return cmp.Or(span(number(which), 1), fallback)
	})
	if taken < len(arguments) {
		return filled + "\n\n" + tails[taken]
	}
	return filled
}
