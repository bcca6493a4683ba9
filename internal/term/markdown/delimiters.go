package markdown

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// strikes parses strikethrough. Unlike the library's parser it takes only two tildes, since one is a range or a home
// directory.
type strikes struct{}

func (strikes) Trigger() []byte         { return []byte{'~'} }
func (strikes) IsDelimiter(b byte) bool { return b == '~' }
func (strikes) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}
func (strikes) OnMatch(int) ast.Node { return east.NewStrikethrough() }

func (s strikes) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	if block.PrecedingCharacter() == '~' || bytes.HasPrefix(line, []byte("~~~")) {
		return nil
	}
	return parseDelimiter(block, 2, s, pc)
}

// parseDelimiter also lets emphasis start and end at punctuation beside Chinese, Japanese or Korean text, which has no
// spaces to set it off.
func parseDelimiter(block text.Reader, minimum int, marks parser.DelimiterProcessor, pc parser.Context) ast.Node {
	before := block.PrecedingCharacter()
	line, segment := block.PeekLine()
	// The parser's own function looks ahead for the closing run, and judges that by its rules.
	if line[0] == '_' || line[0] == '*' && !isCJK(before) && !bytes.ContainsFunc(line, isCJK) {
		return parser.ParseDelimiter(block, minimum, marks, pc)
	}
	rest := bytes.TrimLeft(line, string(line[:1]))
	length, after := len(line)-len(rest), ' '
	if length < minimum {
		return nil
	}
	if len(rest) > 0 {
		after, _ = utf8.DecodeRune(rest)
	}
	opens, closes := parser.IsLeftFlankingDelimiterRun(before, after), parser.IsRightFlankingDelimiterRun(before, after)
	if !util.IsSpaceRune(before) && !util.IsSpaceRune(after) && (isCJK(before) || isCJK(after)) {
		opens, closes = true, true
	}
	run := parser.NewDelimiter(opens, closes, length, line[0], marks)
	run.Value = text.NewSingleLineValueFromSegment(segment.WithStop(segment.Start+length), block.Decoder())
	block.Advance(length)
	pc.PushDelimiter(run)
	return run
}

// isCJK includes the punctuation of those scripts, and the full-width forms.
func isCJK(r rune) bool {
	return r >= 0x1100 && (r >= 0x3000 && r <= 0x30ff || r >= 0xff00 && r <= 0xffef ||
		unicode.In(r, unicode.Han, unicode.Hangul))
}
