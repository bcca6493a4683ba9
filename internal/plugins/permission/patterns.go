package permission

import (
	"fmt"
	"time"

	"github.com/dlclark/regexp2/v2"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell/script"
)

const (
	matchTimeout = 250 * time.Millisecond
	// maxMatches bounds those of one pattern in one line. With more, the whole line is in question.
	maxMatches = 100
)

// patterns are the user's own rules.
type patterns []pattern

type pattern struct {
	source string
	regexp *regexp2.Regexp
	err    error
}

func compile(sources []string) patterns {
	all := make(patterns, len(sources))
	for i, source := range sources {
		p := &all[i]
		p.source = source
		p.regexp, p.err = regexp2.Compile(source, regexp2.ECMAScript|regexp2.IgnoreCase)
		if p.err == nil {
			p.regexp.MatchTimeout = matchTimeout
		}
	}
	return all
}

func checkPatterns(sources []string) error {
	for _, p := range compile(sources) {
		if p.err != nil {
			return fmt.Errorf("/%s/ is not a regular expression: %w", p.source, p.err)
		}
	}
	return nil
}

// concerns has one for each pattern that is broken or too slow, whatever the line.
func (all patterns) concerns(line string, read script.Script, where *places) (concerns []concern) {
	for _, p := range all {
		if p.err != nil {
			concerns = append(concerns, concern{
				reason: i18n.New("cannot be checked until /{pattern}/ in dangerousPatterns is mended ({error})",
					p.source, p.err),
			})
			continue
		}
		matches, err := p.regexp.FindAllStringIndex(line, maxMatches)
		if err != nil {
			concerns = append(concerns, concern{
				reason: i18n.New("cannot be checked, since /{pattern}/ in dangerousPatterns takes too long", p.source),
			})
		}
		reason := i18n.New("matches your pattern /{pattern}/", p.source)
		if len(matches) == maxMatches {
			matches = [][]int{{0, len(line)}}
		}
		for _, match := range matches {
			concerns = append(concerns, matched(reason, script.Span{Start: match[0], End: match[1]}, read, where)...)
		}
	}
	return concerns
}

// matched has a concern for each command that holds the match, so that a grant must cover them all.
func matched(reason i18n.Message, span script.Span, read script.Script, where *places) (concerns []concern) {
	for _, c := range read.Commands {
		if c.Program != "" && c.Span.Start <= span.Start && span.End <= c.Span.End {
			concerns = append(concerns, concern{reason: reason, span: span, command: c, scope: propose(c, where)})
		}
	}
	if concerns == nil {
		return []concern{{reason: reason, span: span}}
	}
	return concerns
}
