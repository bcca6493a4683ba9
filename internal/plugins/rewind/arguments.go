package rewind

import (
	"strings"

	"archimedes/internal/sys/jsonx"
)

// writeArguments are those of the write and edit tools. Inside Pi they are all that tells what a call wrote.
type writeArguments struct {
	Content *string `json:"content"`
	Edits   []struct {
		Old string `json:"oldText"`
		New string `json:"newText"`
		All bool   `json:"replaceAll"`
	} `json:"edits"`
}

// explains reports whether a call's arguments, taken literally, turn one content of a file into another.
func explains(arguments jsonx.Value, before, after []byte) bool {
	var args writeArguments
	if jsonx.Unmarshal(arguments, &args) != nil {
		return false
	}
	if args.Content != nil {
		return *args.Content == string(after)
	}
	plain := strings.NewReplacer("\r\n", "\n").Replace
	text := plain(string(before))
	for _, edit := range args.Edits {
		times := 1
		if edit.All {
			times = -1
		}
		text = strings.Replace(text, plain(edit.Old), plain(edit.New), times)
	}
	return text == plain(string(after))
}
