package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"archimedes/internal/agent/resources"
	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
)

// TextChange is a file's whole text, as it was read and as it should be.
type TextChange struct {
	Was       string `json:"was"`
	Text      string `json:"text"`
	Overwrite bool   `json:"overwrite,omitzero"`
}

// ReadText returns a file as a text area holds it, with \n for each line end. A missing one is empty.
func ReadText(path string) (string, error) {
	text, err := config.ReadText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err == nil && !utf8.Valid(text):
		return "", fmt.Errorf("%s is not UTF-8, so a save would garble it", path)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

// WriteText keeps the line ends and the encoding that the file has.
func WriteText(path, text string) error {
	return Rewrite(path, func(old []byte) ([]byte, error) { return resources.Retype(old, text) })
}

// Rewrite gives a file the content that change makes of its old one, which is nil if there is no file.
func Rewrite(path string, change func(old []byte) ([]byte, error)) error {
	if _, err := ReadText(path); err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	content, err := change(old)
	switch {
	case err != nil || bytes.Equal(old, content):
		return err
	case len(content) > config.MaxFileSize:
		return fmt.Errorf("the text is larger than the limit of %d MB", config.MaxFileSize>>20)
	}
	return safefile.Write(path, content, safefile.Options{})
}
