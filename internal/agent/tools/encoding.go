package tools

import (
	"bytes"
	"errors"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// isUTF16 goes by the byte order mark. That of UTF-32 begins like it.
func (f *openFile) isUTF16() bool {
	return bytes.HasPrefix(f.head, []byte("\xfe\xff")) ||
		bytes.HasPrefix(f.head, []byte("\xff\xfe")) && !bytes.HasPrefix(f.head, []byte("\xff\xfe\x00\x00"))
}

// encoding takes a byte order mark for a character, and leaves all but UTF-16 as the bytes that it is.
func (f *openFile) encoding() encoding.Encoding {
	switch {
	case !f.isUTF16():
		return encoding.Nop
	case f.head[0] == 0xfe:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
}

// editable returns the whole file as text that its encoding turns back into the same bytes.
func (f *openFile) editable() (string, error) {
	stored, err := f.all(maxEditBytes)
	if err != nil || !f.isUTF16() {
		return string(stored), err
	}
	text, err := f.encoding().NewDecoder().Bytes(stored)
	if again, _ := f.encoding().NewEncoder().Bytes(text); err != nil || !bytes.Equal(again, stored) {
		return "", errors.New(
			"it is UTF-16 with broken characters, which saving it would change; use a command in bash",
		)
	}
	return string(text), nil
}
