package textedit

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// Replace returns text in the form of the content that it replaces: with its byte order mark and its line endings.
// Where those are mixed, each line that stays keeps its own.
func Replace(content, text string) (string, error) {
	if content == "" {
		return text, nil
	}
	body := strings.TrimPrefix(content, byteOrderMark)
	mark, text := content[:len(content)-len(body)], strings.TrimPrefix(text, byteOrderMark)
	if !utf8.ValidString(body) && len(text) != utf8.RuneCountInString(text) {
		return "",
			errors.New("it is not UTF-8, so text that is not ASCII would mix two encodings, and each \ufffd would " +
				"destroy the byte that it stands for; use edit, which keeps such bytes, or convert the file with " +
				"iconv in bash")
	}
	plain := strings.ReplaceAll(text, "\r\n", "\n")
	switch breaks, pairs := strings.Count(body, "\n"), strings.Count(body, "\r\n"); {
	case breaks == 0 && strings.Contains(body, "\r"):
		return mark + strings.ReplaceAll(plain, "\n", "\r"), nil
	case breaks == 0:
		return mark + text, nil
	case pairs == 0:
		return mark + plain, nil
	case pairs == breaks:
		return mark + strings.ReplaceAll(plain, "\n", "\r\n"), nil
	}
	doc := document{text: body, isUTF8: true}
	text, err := doc.rewrite(splice{end: len(body)}, Edit{Old: exactView(body).text, New: plain})
	return mark + text, err
}
