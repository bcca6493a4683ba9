package tools

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxClues is where looking for each clue in turn stops being cheaper than the regexp.
const maxClues = 16

// pattern is a regexp that is kept away from text that cannot match, since it is far slower than a plain search.
type pattern struct {
	regexp *regexp.Regexp
	// clues are texts of which every match holds one. There may be none.
	clues [][]byte
	// folded means that the clues are in lower case, and the text must be too.
	folded bool
}

func compilePattern(source string, literal, ignoreCase bool) (*pattern, error) {
	if literal {
		source = regexp.QuoteMeta(source)
	}
	if ignoreCase {
		source = "(?i)" + source
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, fmt.Errorf(
			"%w; the syntax is RE2, without look-around or back-references, and literal=true takes plain text", err,
		)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	p := &pattern{regexp: compiled}
	for _, clue := range p.cluesOf(tree) {
		if p.folded {
			p.clues = append(p.clues, appendLower(nil, []byte(clue)))
		} else {
			p.clues = append(p.clues, []byte(clue))
		}
	}
	return p, nil
}

func (p *pattern) cluesOf(node *syntax.Regexp) []string {
	var clues []string
	switch node.Op {
	case syntax.OpLiteral:
		fold := node.Flags&syntax.FoldCase != 0
		p.folded = p.folded || fold
		// Lowering ASCII does not fold these (K and S have variants beyond it), and U+FFFD matches any broken byte.
		pieces := strings.FieldsFunc(string(node.Rune), func(r rune) bool {
			return r == utf8.RuneError ||
				fold && (strings.ContainsRune("KSks", r) || r >= utf8.RuneSelf && unicode.SimpleFold(r) != r)
		})
		if len(pieces) > 0 {
			clues = []string{slices.MaxFunc(pieces, byLength)}
		}
	case syntax.OpCapture, syntax.OpPlus:
		clues = p.cluesOf(node.Sub[0])
	case syntax.OpConcat:
		for _, part := range node.Sub {
			if others := p.cluesOf(part); shortest(others) > shortest(clues) {
				clues = others
			}
		}
	case syntax.OpAlternate:
		for _, choice := range node.Sub {
			others := p.cluesOf(choice)
			clues = append(clues, others...)
			if len(others) == 0 || len(clues) > maxClues {
				return nil
			}
		}
	default:
	}
	return clues
}

func byLength(a, b string) int { return len(a) - len(b) }

func shortest(clues []string) int {
	if len(clues) == 0 {
		return 0
	}
	return len(slices.MinFunc(clues, byLength))
}

// mayMatch uses lowered as its scratch space.
func (p *pattern) mayMatch(text []byte, lowered *[]byte) bool {
	if len(p.clues) == 0 {
		return true
	}
	if p.folded {
		*lowered = appendLower((*lowered)[:0], text)
		text = *lowered
	}
	return slices.ContainsFunc(p.clues, func(clue []byte) bool { return bytes.Contains(text, clue) })
}

// find returns where a line first matches.
func (p *pattern) find(line []byte, lowered *[]byte) (offset int, ok bool) {
	if p.mayMatch(line, lowered) {
		if span := p.regexp.FindIndex(line); span != nil {
			return span[0], true
		}
	}
	return 0, false
}

// appendLower changes ASCII letters only.
func appendLower(out, text []byte) []byte {
	out = append(out, text...)
	added := out[len(out)-len(text):]
	for i, b := range added {
		if b-'A' <= 'Z'-'A' {
			b += 'a' - 'A'
		}
		added[i] = b
	}
	return out
}
